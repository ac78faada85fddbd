"""Makes the benchmark's networks with Keras: networks.py FOLDER NAME...

A name is one of MAKERS, or of keras.applications. With -int8 after it, the network is quantized.
"""

import sys
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

IMAGE = (224, 224, 3)
TOKENS, WIDTH, HEADS, LAYERS = 128, 256, 4, 4


def make_images() -> NDArray[np.float32]:
    """Blocks of color at several scales, since white noise would average out."""
    rng = np.random.default_rng(0)
    images = sum(
        np.kron(rng.uniform(-1, 1, (8, n, n, 3)), np.ones((1, IMAGE[0] // n, IMAGE[1] // n, 1)))
        for n in (2, 14, 224)
    )
    return np.asarray(images, np.float32) / 2


def make_application(name: str) -> Any:
    """Each batch norm gets its input's statistics. With the defaults, activations vanish."""
    # Logits, since a softmax over random weights would quantize to one value.
    model = getattr(keras.applications, name)(
        weights=None, input_shape=IMAGE, classifier_activation=None
    )
    rng = np.random.default_rng(0)
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
            layer.beta.assign(rng.normal(0, 0.2, layer.beta.shape))
    model(make_images(), training=True)
    return model


def make_transformer() -> Any:
    """An encoder in BERT's form, from embeddings to embeddings."""
    layers = keras.layers
    bias = {"bias_initializer": "random_normal"}
    x = tokens = keras.Input((TOKENS, WIDTH), batch_size=1)
    for _ in range(LAYERS):
        attended = layers.MultiHeadAttention(HEADS, WIDTH // HEADS, **bias)(x, x)
        x = layers.LayerNormalization()(x + attended)
        hidden = layers.Dense(4 * WIDTH, activation="gelu", **bias)(x)
        x = layers.LayerNormalization()(x + layers.Dense(WIDTH, **bias)(hidden))
    return keras.Model(tokens, x)


def convolve(x: Any, channels: int, size: int, **options: Any) -> Any:
    options = {"activation": "relu", "kernel_initializer": "he_normal"} | options
    return keras.layers.Conv2D(channels, size, padding="same", **options)(x)


def make_unet() -> Any:
    """Segments an image into four classes, and upsamples by transposed convolution."""
    layers = keras.layers
    x = image = keras.Input(IMAGE, batch_size=1)
    skips = []
    for channels in (16, 32, 64):
        skips.append(convolve(convolve(x, channels, 3), channels, 3))
        x = layers.MaxPooling2D()(skips[-1])
    x = convolve(convolve(x, 128, 3), 128, 3)
    for skip in reversed(skips):
        channels = skip.shape[-1]
        x = layers.Concatenate()([layers.Conv2DTranspose(channels, 2, strides=2)(x), skip])
        x = convolve(convolve(x, channels, 3), channels, 3)
    return keras.Model(image, convolve(x, 4, 1, activation=None))


def make_resnext() -> Any:
    """Two bottlenecks in each of four stages, whose 3x3 layers have 32 groups."""
    layers = keras.layers
    image = keras.Input(IMAGE, batch_size=1)
    x = layers.MaxPooling2D(3, 2, "same")(convolve(image, 64, 7, strides=2))
    for width in (128, 256, 512, 1024):
        for stride in (1 if width == 128 else 2, 1):
            y = convolve(convolve(x, width, 1), width, 3, strides=stride, groups=32)
            if x.shape[-1] != 2 * width:
                x = convolve(x, 2 * width, 1, strides=stride, activation=None)
            x = layers.ReLU()(x + convolve(y, 2 * width, 1, activation=None))
    return keras.Model(image, layers.Dense(1000)(layers.GlobalAveragePooling2D()(x)))


MAKERS = {"Transformer": make_transformer, "UNet": make_unet, "ResNeXt": make_resnext}


def convert(name: str) -> bytes:
    keras.utils.set_random_seed(0)
    network = name.removesuffix("-int8")
    model = MAKERS[network]() if network in MAKERS else make_application(network)
    signature = [tf.TensorSpec((1, *model.input_shape[1:]), name="input")]
    function = tf.function(lambda x: model(x, training=False), input_signature=signature)
    converter = tf.lite.TFLiteConverter.from_concrete_functions([function.get_concrete_function()])
    if network != name:
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = lambda: ([image[None]] for image in make_images())
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
        converter.inference_input_type = converter.inference_output_type = tf.int8
    return bytes(converter.convert())


def main() -> None:
    folder, *names = sys.argv[1:]
    for name in names:
        Path(folder, f"{name}.tflite").write_bytes(convert(name))


if __name__ == "__main__":
    main()
