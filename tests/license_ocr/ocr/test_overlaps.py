import pytest
from helpers import build_frames
from span_helpers import build_span

from license_ocr.ocr.overlaps import resolve_overlaps
from license_ocr.ocr.skew import SkewModel
from license_ocr.ocr.spans import Span
from ocr_core.samples import build_rectangle


@pytest.mark.parametrize(
    ("fragments", "texts"),
    [
        ([("名称景", 0), ("景县公司", 40)], ["名称", "景县公司"]),
        ([("法定代表人", 0), ("人钟丽", 80)], ["法定代表人", "钟丽"]),
        ([("深圳市龙岗区", 0), ("市龙", 40)], ["深圳市龙岗区"]),
        ([("一一", 0), ("一一", 38)], ["一一", "一一"]),
    ],
)
def test_shared_character_is_kept_once(fragments, texts):
    spans = [
        Span(build_rectangle(x, 0, x + 20 * len(t), 26), build_frames(*t), SkewModel())
        for t, x in fragments
    ]
    assert [span.text for span in resolve_overlaps(spans, ("名称", "法定代表人"))] == texts


def test_keyword_decides_which_span_keeps_a_shared_character():
    spans = [build_span("名称", 0, 0), build_span("称景县", 20, 0)]
    assert [span.text for span in resolve_overlaps(spans)] == ["名", "称景县"]
    assert [span.text for span in resolve_overlaps(spans, ("名称",))] == ["名称", "景县"]
