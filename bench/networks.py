"""Makes the benchmark's networks with Keras: networks.py NAME OUT.tflite."""

import sys
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

SHAPE = (224, 224, 3)


def calibrate(model: Any) -> None:
    """Gives each batch norm its input's statistics. With the defaults, activations vanish."""
    rng = np.random.default_rng(0)
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
            layer.beta.assign(rng.normal(0, 0.2, layer.beta.shape))
    # Blocks of color at several scales, since white noise would average out.
    images = sum(
        np.kron(rng.uniform(-1, 1, (8, n, n, 3)), np.ones((1, SHAPE[0] // n, SHAPE[1] // n, 1)))
        for n in (2, 14, 224)
    )
    model(np.asarray(images, np.float32) / 2, training=True)


def main() -> None:
    name, path = sys.argv[1:]
    keras.utils.set_random_seed(0)
    model = getattr(keras.applications, name)(weights=None, input_shape=SHAPE)
    calibrate(model)
    signature = [tf.TensorSpec((1, *SHAPE), name="input")]
    function = tf.function(lambda x: model(x, training=False), input_signature=signature)
    converter = tf.lite.TFLiteConverter.from_concrete_functions([function.get_concrete_function()])
    Path(path).write_bytes(converter.convert())


if __name__ == "__main__":
    main()
