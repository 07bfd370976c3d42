from hypothesis import given
from hypothesis import strategies as st
from span_helpers import build_span

from license_ocr.ocr.spans import collect_row, sort_reading_order

TEXT = "甲乙丙丁戊己庚辛"


@given(st.integers(0, 7), st.integers(1, 8), st.booleans())
def test_slice_has_the_text_and_position_of_its_characters(start, length, trim):
    span, stop = build_span(TEXT, 100, 50), min(start + length, len(TEXT))
    part = span.slice_text(start, stop, trim)
    assert part.text == TEXT[start:stop]
    assert abs(part.character_xs - span.character_xs[start:stop]).max() < 4


@given(st.permutations(range(4)))
def test_reading_order_is_by_row_then_from_the_left(order):
    spans = [
        build_span(*line) for line in (("甲", 0, 54), ("乙", 90, 50), ("丙", 0, 90), ("丁", 90, 94))
    ]
    assert sort_reading_order([spans[index] for index in order]) == spans


def test_row_ends_at_a_wide_gap():
    spans = [build_span("甲", x, y) for x, y in ((0, 50), (40, 50), (200, 50), (70, 90))]
    assert collect_row(spans[0], spans, max_gap=2) == spans[:2]
