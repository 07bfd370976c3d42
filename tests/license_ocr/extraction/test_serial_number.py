import pytest
from helpers import build_frames
from span_helpers import FORM_LINES, build_line, build_page

from license_ocr.extraction.serial_number import find_serial_number
from license_ocr.ocr.channels import RED
from license_ocr.ocr.engine import OcrEngine
from license_ocr.schema.issues import Issue

SHANGHAI, JIANGSU = "12000000201909160001", "320100000201909160001"


class FixedRecognizer:
    def __init__(self, text):
        self.text = text

    def recognize(self, view, polygons, channels):
        return [build_frames(*self.text) for _ in polygons]


def find_in_row(*texts, retried_text=""):
    lines = [build_line(text, 100 + 90 * index, 40) for index, text in enumerate(texts)]
    page = build_page([*lines, *FORM_LINES])
    return find_serial_number(
        OcrEngine(None, FixedRecognizer(retried_text), RED), page, page.text_spans
    )


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ([f"证照编号：{SHANGHAI}"], SHANGHAI),
        ([f"编号{JIANGSU}"], JIANGSU),
        (["编号", JIANGSU], JIANGSU),
        (["编号：S0112019000001G(1-1)"], "S0112019000001G"),
        ([f"证照编号{SHANGHAI.replace('0', 'O', 1)}"], SHANGHAI),
    ],
)
def test_known_format_passes(texts, expected):
    prediction = find_in_row(*texts)
    assert (prediction.text, prediction.issues) == (expected, ())


@pytest.mark.parametrize(
    ("text", "expected"),
    [("编号：No0123456", "0123456"), ("编号32010000201909160001", "32010000201909160001")],
)
def test_other_format_is_flagged(text, expected):
    prediction = find_in_row(text, retried_text=expected)
    assert (prediction.text, prediction.issues) == (expected, (Issue.UNKNOWN_SERIAL_FORMAT,))


def test_label_without_a_value_is_unreadable():
    assert find_in_row("编号").hypothesis is None


@pytest.mark.parametrize("text", ["副本编号：1-1", "编号规则咨询", JIANGSU])
def test_other_text_is_no_serial_number(text):
    assert find_in_row(text) is None
