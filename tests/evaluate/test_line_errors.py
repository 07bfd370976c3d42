from random import Random

import pytest

from evaluate.line_errors import classify_errors
from evaluate.metrics import count_character_errors


def test_errors_are_named_by_operation_and_character():
    assert classify_errors("话题A10", "活题A1,0") == {
        "misread Chinese character": 1,
        "inserted punctuation or symbol": 1,
    }
    assert classify_errors("A1", "") == {"in a line with no output": 2}


@pytest.mark.parametrize("seed", range(10))
def test_errors_sum_to_the_edit_distance(seed):
    rng = Random(seed)
    pair = ["".join(rng.choices("话活a1,", k=rng.randint(0, 9))) for _ in range(2)]
    assert classify_errors(*pair).total() == count_character_errors(*pair)
