import pytest
from span_helpers import FORM_LINES, build_line, build_page

from license_ocr.extraction.classification import classify_copy, find_title, is_license
from ocr_core.samples import build_rectangle


@pytest.mark.parametrize(
    ("heading", "title"),
    [
        ("营业执照", "营业执照"),
        ("企业法人营业执昭(副本)", "企业法人营业执照"),
        ("食品经营许可证", None),
    ],
)
def test_heading_decides_whether_a_form_is_a_license(heading, title):
    page = build_page([*FORM_LINES, (build_rectangle(100, 20, 500, 80), heading)])
    assert (find_title(page), is_license(page)) == (title, title is not None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("(副本)", "duplicate"), ("数字签名:", "electronic"), ("登记机关", "original")],
)
def test_copy_is_classified_by_its_wording(text, expected):
    assert classify_copy(build_page([*FORM_LINES, build_line(text, 300, 350)])) == expected


def build_untitled_lines(label_width):
    """Return the lines of a form with five labels, of which 名称 is `label_width` wide."""
    rows = {
        "法定代表人": "王建国",
        "注册资本": "壹佰万元",
        "成立日期": "2019年09月16日",
        "经营范围": "零售",
    }
    lines = [build_line("名称", 100, 140, label_width), build_line("甲乙有限公司", 220, 140)]
    for index, (label, value) in enumerate(rows.items()):
        lines += [
            build_line(label, 100, 180 + 40 * index),
            build_line(value, 220, 180 + 40 * index),
        ]
    return lines


@pytest.mark.parametrize(
    "heading", ["供应商信息表", "企业信用报告", "个体工商户登记表", "营业执照信息", "客户概况一览"]
)
def test_form_with_another_title_is_not_a_license(heading):
    title = (build_rectangle(100, 20, 500, 80), heading)
    assert not is_license(build_page([title, *build_untitled_lines(100)]))


@pytest.mark.parametrize(
    ("label_width", "footer", "expected"),
    [(100, "备注", True), (44, "国家市场监督管理总局监制", True), (44, "登记机关", False)],
)
def test_untitled_page_needs_justified_labels_or_license_wording(label_width, footer, expected):
    lines = [*build_untitled_lines(label_width), build_line(footer, 300, 380)]
    assert is_license(build_page(lines)) is expected
