"""Trains the demo's model, and writes model.tflite and seven.npy beside this file.

Needs tensorflow-cpu, and scikit-learn, which ships the data: "Optical Recognition of Handwritten
Digits" by E. Alpaydin and C. Kaynak (UCI Machine Learning Repository, 1998; CC BY 4.0).
"""

from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from sklearn.datasets import load_digits

HELD_OUT = 300


def main() -> None:
    keras.utils.set_random_seed(0)
    digits = load_digits()
    images, labels = (digits.images[..., None] / 16).astype(np.float32), digits.target
    model = keras.Sequential(
        [
            keras.Input((8, 8, 1)),
            keras.layers.Conv2D(16, 3, padding="same", activation="relu"),
            keras.layers.DepthwiseConv2D(3, padding="same", activation="relu"),
            keras.layers.Conv2D(24, 1, activation="relu"),
            keras.layers.MaxPool2D(),
            keras.layers.Flatten(),
            keras.layers.Dense(10, activation="softmax"),
        ]
    )
    model.compile(keras.optimizers.Adam(3e-3), "sparse_categorical_crossentropy", metrics=["acc"])
    model.fit(images[:-HELD_OUT], labels[:-HELD_OUT], epochs=30, verbose=0)
    images, labels = images[-HELD_OUT:], labels[-HELD_OUT:]
    print(f"accuracy on held-out images: {model.evaluate(images, labels, verbose=0)[1]:.3f}")

    signature = [tf.TensorSpec((1, 8, 8, 1), name="image")]
    function = tf.function(lambda image: model(image), input_signature=signature)
    converter = tf.lite.TFLiteConverter.from_concrete_functions([function.get_concrete_function()])
    folder = Path(__file__).parent
    (folder / "model.tflite").write_bytes(converter.convert())
    np.save(folder / "seven.npy", images[labels == 7][:1])


if __name__ == "__main__":
    main()
