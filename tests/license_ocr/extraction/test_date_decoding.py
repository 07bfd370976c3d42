import pytest
from span_helpers import build_span

from license_ocr.extraction.date_decoding import decode_date


@pytest.mark.parametrize(
    ("fragments", "expected"),
    [
        ([("2020", 0), ("04", 150), ("30", 260)], "2020年04月30日"),
        ([("2015", 0), ("1", 150), ("11", 260)], "2015年1月11日"),
        ([("2015", 0), ("11", 150), ("1", 260)], "2015年11月1日"),
        ([("201年6", 0), ("0月3", 150), ("2日4", 260)], "2016年03月24日"),
        ([("二〇一一", 0), ("九", 150), ("十四", 260)], "二〇一一年九月十四日"),
        ([("2019年8月7日", 0), ("1", 400)], "2019年8月7日"),
        ([("2019", 0), ("13", 150), ("01", 260)], None),
        ([("2014年11月", 0)], None),
    ],
)
def test_numerals_are_grouped_by_spacing(fragments, expected):
    spans = [build_span(text, x, 600) for text, x in fragments]
    assert next(iter(decode_date(spans)), None) == expected
