"""SavedModels that Keras exports give Keras's results, for any batch and length."""

import keras
import numpy as np
import pytest
from keras import layers
from support.tools import PATHS, assert_matches, compile_model, run


def recurrent():
    x = keras.Input([None], dtype="int32")
    y = layers.Embedding(20, 6, mask_zero=True)(x)
    y = layers.Bidirectional(layers.LSTM(5, return_sequences=True))(y)
    return x, layers.Dense(3)(layers.GRU(4)(layers.SimpleRNN(3, return_sequences=True)(y)))


def attention():
    x = keras.Input([None, 8])
    y = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 4)(x, x, use_causal_mask=True))
    y = layers.Conv1D(6, 3, padding="causal", dilation_rate=2, activation="gelu")(y)
    return x, layers.GlobalAveragePooling1D()(layers.Dropout(0.5)(y))


def convolutional():
    x = keras.Input([None, None, 4])
    y = layers.BatchNormalization()(
        layers.SeparableConv2D(8, 3, 2, "same")(layers.Rescaling(0.5)(x))
    )
    gate = layers.Dense(8, "hard_sigmoid")(layers.GlobalMaxPooling2D(keepdims=True)(y))
    y = layers.GroupNormalization(2)(layers.Conv2D(8, 1, groups=2, activation="swish")(y) * gate)
    y = layers.Conv2DTranspose(3, 3, 2, "same")(layers.AveragePooling2D(2, padding="same")(y))
    return x, layers.UpSampling2D()(layers.Cropping2D(1)(layers.ZeroPadding2D(2)(y)))


@pytest.mark.parametrize("build", [recurrent, attention, convolutional])
def test_exported(build, tmp_path):
    keras.utils.set_random_seed(0)
    model = keras.Model(*build())
    model.export(tmp_path / "m", verbose=False)
    rng = np.random.default_rng(0)
    for flags in PATHS.values():
        compiled = compile_model(tmp_path / "m", tmp_path, *flags)
        for batch, length in [(1, 5), (3, 12)]:
            shape = [batch, *(size or length for size in model.input.shape[1:])]
            x = rng.uniform(0, 4, shape).astype(model.input.dtype)
            [actual] = run(compiled, tmp_path, {"x": x}).values()
            assert_matches(actual, model(x).numpy())
