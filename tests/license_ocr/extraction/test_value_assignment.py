import numpy as np
import pytest
from span_helpers import FORM_LINES, assign_text, build_line

from crnn_tf.charset import normalize_text
from datasets.pages.layouts import LAYOUTS, get_variants
from ocr_core.geometry import transform_points


@pytest.mark.parametrize(
    ("layout", "variant"),
    [(layout, variant) for layout in LAYOUTS for variant in get_variants(layout)],
)
def test_ground_truth_lines_give_every_field(make_page, layout, variant):
    page = make_page(layout, variant, seed=f"{layout} {variant}")
    expected = {
        key: normalize_text(text).replace(" ", "")
        for key, text in page.fields.items()
        if key != "issued"
    }
    perspective = np.array([[1, -0.06, 0], [0.06, 1, 0], [4e-5, 0, 1]])
    for matrix in (np.eye(3), perspective):
        fields = assign_text(
            [(transform_points(box.points, matrix), box.text) for box in page.boxes]
        )
        assert {
            key: text.replace(" ", "") for key, text in fields.items() if key != "issued"
        } == expected


@pytest.mark.parametrize("y_offset", [-26, -21, 21, 26])
def test_values_printed_nearer_the_next_label(y_offset):
    rows = [
        ("名称", "name", "甲乙丙丁有限公司"),
        ("类型", "type", "有限责任公司"),
        ("住所", "address", "某某市某某路8号"),
        ("法定代表人", "legal_representative", "王建国"),
        ("注册资本", "registered_capital", "壹佰万元整"),
        ("成立日期", "established", "2019年09月16日"),
    ]
    lines = [build_line(label, 100, 100 + 40 * i, 100) for i, (label, _, _) in enumerate(rows)]
    lines += [build_line(text, 215, 100 + 40 * i + y_offset) for i, (_, _, text) in enumerate(rows)]
    assert assign_text(lines) == {key: text for _, key, text in rows}


@pytest.mark.parametrize("top", [200, 188])
def test_value_that_wraps_by_one_character(top):
    address = [
        build_line("住所", 100, 200, 100),
        build_line("某省某市某区某街道某某路十八", 210, top),
        build_line("号", 210, top + 24),
    ]
    assert assign_text(FORM_LINES + address)["address"] == "某省某市某区某街道某某路十八号"


def test_website_watermark_is_not_a_value():
    rows = [build_line("王建国", 210, 192), build_line("WWW.EXAMPLE.COM", 260, 203, 200)]
    assert (
        assign_text([*FORM_LINES, build_line("法定代表人", 100, 204), *rows])[
            "legal_representative"
        ]
        == "王建国"
    )


@pytest.mark.parametrize(
    ("rows", "term"),
    [
        (
            [build_line("自2011年9月14日", 210, 300), build_line("2031年9月13日", 230, 328)],
            "自2011年9月14日2031年9月13日",
        ),
        (
            [
                build_line("2011年9月14日至2031年9月13日", 210, 300, 280),
                build_line("2012年1月2日", 590, 302),
            ],
            "2011年9月14日至2031年9月13日",
        ),
    ],
)
def test_term_includes_only_its_own_dates(rows, term):
    assert assign_text([*FORM_LINES, build_line("营业期限", 100, 300, 100), *rows])["term"] == term


@pytest.mark.parametrize("text", ["成立日期2001年3月5日", "企业成立日期:2001年3月5日"])
def test_founding_date_at_the_foot_outside_the_columns(text):
    lines = [*FORM_LINES[:2], build_line("名称", 100, 100, 100), build_line(text, 260, 370)]
    assert assign_text(lines)["established"] == "2001年3月5日"


def test_start_of_the_scope_does_not_continue_the_type():
    lines = [
        build_line("公司类型", 100, 140, 100),
        build_line("有限公司(自然人独资)", 210, 120),
        build_line("许可经营项目:无。", 210, 156),
        build_line("经营范围", 100, 180, 100),
        build_line("一般经营项目:玻璃瓶。", 210, 178),
    ]
    assert assign_text(lines)["type"] == "有限公司(自然人独资)"
