from random import Random

from span_helpers import build_span

from license_ocr.ocr.general.ordering import sort_blocks


def assert_order_is_restored(spans):
    assert sort_blocks(Random(0).sample(spans, len(spans))) == spans


def build_column(x, top, line_count=5):
    return [build_span("文" * 18, x, top + 40 * index) for index in range(line_count)]


def test_columns_of_prose_are_read_in_turn_between_headings():
    assert_order_is_restored(
        [
            build_span("题" * 40, 200, 20),
            *(span for x in (0, 400, 800) for span in build_column(x, 80)),
            build_span("题" * 40, 200, 320),
            *(span for x in (0, 600) for span in build_column(x, 380)),
        ]
    )


def test_form_is_read_by_rows():
    assert_order_is_restored(
        [
            build_span(text, x, 40 * row)
            for row in range(6)
            for text, x in (("值" * 16, 0), ("名称", 400), ("值" * (4 + 3 * row), 500))
        ]
    )
