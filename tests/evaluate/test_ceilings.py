import pytest

from evaluate.ceilings import can_assemble_text


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["名称甲乙丙丁"], True),
        (["丁住所", "名称甲", "乙丙"], True),
        (["甲乙", "戊丙丁"], False),
        ([], False),
    ],
)
def test_text_is_assembled_from_lines_in_any_order(lines, expected):
    assert can_assemble_text("甲乙丙丁", lines) == expected
