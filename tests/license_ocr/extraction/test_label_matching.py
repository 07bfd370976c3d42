from dataclasses import replace

import pytest
from helpers import build_frames
from span_helpers import FORM_LINES, assign_text, build_line, build_page

from license_ocr.extraction.label_matching import match_labels
from license_ocr.extraction.value_assignment import assign_values
from license_ocr.ocr.spans import Span


@pytest.mark.parametrize(
    "row",
    [
        [
            build_line("名", 100, 100),
            build_line("称", 180, 100),
            build_line("甲乙丙丁有限公司", 210, 100),
        ],
        [build_line("名", 100, 100), build_line("称甲乙丙丁有限公司", 180, 100)],
        [build_line("称甲乙丙丁有限公司", 180, 100)],
        [
            build_line("名称", 100, 100, 100),
            build_line("甲乙丙丁", 210, 100),
            build_line("有限公司", 300, 100),
        ],
    ],
)
def test_split_or_fused_label_is_matched(row):
    assert assign_text(FORM_LINES + row)["name"] == "甲乙丙丁有限公司"


def test_short_name_fused_with_its_label():
    assert (
        assign_text([*FORM_LINES, build_line("法定代表人许令", 100, 180)])["legal_representative"]
        == "许令"
    )


def test_wrapped_text_that_resembles_a_label_is_a_value():
    rows = [build_line("某省某市某区某某路十八号(集群", 210, 200), build_line("注册)", 210, 224)]
    fields = assign_text([*FORM_LINES, build_line("住所", 100, 200, 100), *rows])
    assert fields["address"] == "某省某市某区某某路十八号(集群注册)"


def test_words_in_the_scope_are_not_labels():
    scope = [
        build_line("经营范围", 100, 300, 100),
        build_line("住所托管服务和企业名称咨询", 210, 300),
        build_line("注册资本验证", 210, 322),
    ]
    assert set(assign_text(FORM_LINES + scope)) == {"type", "established", "business_scope"}


def test_label_whose_start_is_overprinted_by_the_previous_column():
    scope, address = "技术服务技术开发技术咨询技术交流技术转让", "某某市某某路8号"
    lines = [
        *FORM_LINES,
        build_line("经营范围", 100, 300, 100),
        build_line("注册资本", 590, 220, 100),
        build_line("壹佰万元整", 700, 220),
        build_line("营业期限", 590, 260, 100),
        build_line("长期", 700, 260),
    ]
    # One detection covers the scope, three blank positions, the 所 of 住所 and the address.
    polygon, text = build_line(f"{scope}   所{address}", 210, 300)
    frames = build_frames(*text.replace(" ", "一"))
    frames.nonblank_probabilities[[character == " " for character in text]] = 0
    ocr = build_page(lines).ocr
    page = match_labels(replace(ocr, spans=(*ocr.spans, Span(polygon, frames, ocr.spans[0].skew))))
    value_spans = assign_values(page).value_spans
    assert [span.text for span in value_spans["address"] + value_spans["business_scope"]] == [
        address,
        scope,
    ]
