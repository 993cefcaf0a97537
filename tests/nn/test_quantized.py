import numpy as np
import pytest

from spacy_zh_attn_ner.nn.quantized import STATE_SCALE, multiply, quantize


@pytest.mark.parametrize("hidden", [1, 7, 96, 600])
@pytest.mark.parametrize("spread", [0.0, 0.1, 300.0])
def test_integer_products_are_the_floats_and_never_overflow(hidden, spread):
    rng = np.random.default_rng(hidden)
    weights = rng.normal(0, spread, (4 * hidden, hidden)).astype(np.float32)
    states = np.stack([rng.uniform(-1, 1, hidden), np.sign(weights[0])])
    whole = np.rint(np.pad(states, [(0, 0), (0, hidden % 2)]) * STATE_SCALE).astype(np.int16)
    tiles, scales = quantize(weights)
    sums = np.empty((2, len(scales)), np.int32)
    multiply(whole, tiles, sums)
    error = np.abs((sums * scales)[:, : len(weights)] - states @ weights.T)
    assert (error <= 2e-4 * np.abs(weights).sum(axis=1)).all()
