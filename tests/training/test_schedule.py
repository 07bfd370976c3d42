import pytest

from training.loop.schedule import OptimizerConfig


@pytest.mark.parametrize(
    ("decay", "warmup_fraction", "expected"),
    [
        ("cosine", 0.1, {0: 0.01, 0.05: 0.5, 0.1: 1, 0.55: 0.5, 1: 0}),
        ("step", 0, {0: 1, 0.79: 1, 0.9: 0.1}),
        ("linear", 0, {0.2: 1, 0.6: 0.5, 1: 0.005}),
    ],
)
def test_learning_rate_follows_schedule(decay, warmup_fraction, expected):
    config = OptimizerConfig("sgd", 1.0, 100, 0, warmup_fraction, decay)
    actual = {fraction: config.get_learning_rate(fraction) for fraction in expected}
    assert actual == pytest.approx(expected)
