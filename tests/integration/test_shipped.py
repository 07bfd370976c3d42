"""The bundled models, on the samples and on common failure cases of OCR tools."""

import subprocess
import sys
from random import Random

import cv2
import numpy as np
import pytest
from helpers import ROOT, encode_image, get_key_fields
from PIL import Image

from datasets.augment.occlusion import Occluder, occlude_line
from datasets.pages.documents import render_document
from datasets.rendering import overlays
from datasets.rendering.canvas import composite_mask
from datasets.rendering.fonts import FontStyle
from evaluate.metrics import count_character_errors, remove_punctuation
from evaluate.score import score_directory
from license_ocr.ocr.images import load_image
from license_ocr.schema.fields import KEY_FIELDS
from license_ocr.schema.parsers import parse_date
from ocr_core.geometry import compute_polygon_iou


def test_sample_accuracy(reader):
    scores = score_directory(reader, ROOT / "datasets/samples")
    assert scores.fields.get_accuracy(*KEY_FIELDS) >= 0.95
    assert scores.hits.get_accuracy(*KEY_FIELDS) >= 0.95
    assert scores.unflagged_fields.get_accuracy() == 1 and scores.spurious_field_count == 0
    assert scores.scope_error_count < 0.03 * scores.scope_length


def test_reading_imports_no_training_library(sample, tmp_path):
    script = (
        f"import sys, license_ocr; license_ocr.Reader().read({str(sample)!r}); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    assert "onnxruntime" in modules and not {"tensorflow", "keras", "datasets", "training"} & set(
        modules
    )


@pytest.mark.parametrize("quarter_turns", range(4))
def test_rotated_page_keeps_its_fields_and_boxes(reader, samples, sample, quarter_turns):
    image = load_image(sample)
    mask = np.zeros(image.shape[:2], np.uint8)
    cv2.fillPoly(mask, [np.array(reader.read(image)[0].fields["name"].box)], 1)
    (page,) = reader.read(np.rot90(image, quarter_turns))
    assert (page.rotation, get_key_fields(page.fields)) == (
        90 * quarter_turns,
        get_key_fields(samples[sample]),
    )
    assert (
        compute_polygon_iou(
            page.fields["name"].box, np.argwhere(np.rot90(mask, quarter_turns))[:, ::-1]
        )
        > 0.8
    )


@pytest.mark.parametrize("tag", range(2, 9))
def test_wrong_exif_orientation_is_corrected(reader, samples, sample, tag):
    exif = Image.Exif()
    exif[0x0112] = tag
    (page,) = reader.read(encode_image(load_image(sample), "JPEG", exif=exif, quality=95))
    assert get_key_fields(page.fields) == get_key_fields(samples[sample])


@pytest.mark.parametrize("degrees", [-30, 9, 200])
def test_skewed_page_is_read(reader, samples, sample, degrees):
    (page,) = reader.read(np.asarray(Image.open(sample).rotate(degrees, Image.BICUBIC, True)))
    assert get_key_fields(page.fields) == get_key_fields(samples[sample])


def test_small_license_in_a_large_photo_is_read(reader, samples, sample):
    image, photo = load_image(sample), np.full((2900, 3900, 3), 150, np.uint8)
    photo[900 : 900 + len(image), 300 : 300 + image.shape[1]] = image
    assert get_key_fields(reader.read(photo)[0].fields) == get_key_fields(samples[sample])


def test_given_corners_are_used_and_validated(reader, make_page):
    page = make_page()
    corners = np.array([[500, 100], [1900, 400], [1700, 1400], [100, 1200]], np.float32)
    page_corners = np.array([[0, 0], [1600, 0], [1600, 1131], [0, 1131]], np.float32)
    photo = cv2.warpPerspective(
        page.image, cv2.getPerspectiveTransform(page_corners, corners), (2000, 1500)
    )
    assert get_key_fields(reader.read(photo, corners)[0].fields) == get_key_fields(page.fields)
    with pytest.raises(ValueError, match="convex quadrilateral"):
        reader.read(photo, corners[[0, 2, 1, 3]])


@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("credit_code", "91110000MA0000DQ8B"),
        ("registered_capital", "1000.0000万元"),
        ("registered_capital", "1.6万元"),
        ("established", "二〇一一年十一月十一日"),
        ("legal_representative", "鄢菡喆"),
        ("legal_representative", "昝赟灏"),
        ("legal_representative", "马尕炀"),
        ("credit_code", "91350100M000100Y43"),
        ("legal_representative", "JOHN SMITH"),
        ("legal_representative", "古丽娜孜·艾力"),
    ],
)
def test_difficult_value_is_read_exactly(reader, make_page, key, text):
    assert (
        reader.read(make_page("landscape-original", **{key: text}).image)[0].fields[key].text
        == text
    )


def test_invalid_code_is_kept_and_flagged(reader, make_page):
    field = reader.read(make_page(credit_code="91350203M0001QKT19").image)[0].fields["credit_code"]
    assert (field.text, field.review) == ("91350203M0001QKT19", True)


@pytest.mark.parametrize("date", ["2019年13月16日", "2019年02月31日", "2019年12月36日"])
def test_misprinted_date_is_kept_and_flagged(reader, make_page, date):
    field = reader.read(make_page(established=date).image)[0].fields["established"]
    assert (field.text, field.review) == (date, True)


def get_value_rectangle(page, key):
    """Return the left, top, width and height of the first line of the field `key`."""
    box = next(box for box in page.boxes if box.key == key)
    return cv2.boundingRect(box.points.astype(np.int32))


@pytest.mark.parametrize("key", ["type", "legal_representative", "registered_capital", "term"])
def test_value_with_an_erased_label_is_found_and_flagged(reader, make_page, key):
    page = make_page("portrait-duplicate")
    left, top, _, height = get_value_rectangle(page, key)
    page.image[top - 6 : top + height + 6, left - 260 : left - 3] = page.image[top - 6, left]
    fields = reader.read(page.image)[0].fields
    assert get_key_fields(fields) == get_key_fields(page.fields)
    assert fields[key].reason == "its label could not be read"


@pytest.mark.parametrize(("variant", "is_flagged"), [("company", True), ("individual", False)])
def test_only_an_individual_business_may_have_no_name(reader, make_page, variant, is_flagged):
    page = make_page("portrait-duplicate", variant)
    left, top, width, height = get_value_rectangle(page, "name")
    page.image[top - 3 : top + height + 3, left - 3 : left + width + 3] = page.image[top - 6, left]
    name = reader.read(page.image)[0].fields.get("name")
    assert (name and (name.text, name.review)) == ((None, True) if is_flagged else None)


@pytest.mark.parametrize("key", ["name", "address"])
@pytest.mark.parametrize(
    ("gray_level", "end_fraction"), [(255, 0.5), (255, 1), (15, 1), (170, 0.5)]
)
def test_occluded_value_is_flagged(reader, make_page, key, gray_level, end_fraction):
    page = make_page(
        "portrait-duplicate",
        "sole",
        name="杭州市明达装饰材料经营部",
        address="浙江省杭州市西湖区明达路88号",
    )
    image = (page.image * 0.75).astype(np.uint8)
    assert not reader.read(image)[0].fields[key].review
    left, top, width, height = get_value_rectangle(page, key)
    right = left + int(width * end_fraction)
    image[top - 2 : top + height + 2, right - 2 * height : right + 4] = gray_level
    assert reader.read(image)[0].fields[key].review


@pytest.mark.parametrize("occluder", Occluder)
@pytest.mark.parametrize("is_whole", [False, True])
def test_hidden_end_is_flagged_and_never_indefinite(reader, make_page, occluder, is_whole):
    page = make_page("portrait-original", term="1997年03月11日至2027年03月11日")
    image = (page.image * 0.9).astype(np.uint8)
    for key, fraction in (("legal_representative", 0.65), ("term", 0.54)):
        box = next(box for box in page.boxes if box.key == key)
        occlude_line(Random(0), image, box.points, occluder, 0 if is_whole else fraction)
    fields = reader.read(image)[0].fields
    assert fields["legal_representative"].review and fields["term"].review
    assert not (fields["term"].value or {}).get("indefinite")


def test_clear_code_that_differs_from_the_qr_code_is_flagged(reader, make_page):
    page, other = (
        make_page(credit_code=code) for code in ("91330199MA2K71237Q", "91330199MA2K712881")
    )
    half_width = page.image.shape[1] // 2
    page.image[:, half_width:] = other.image[:, half_width:]
    code = reader.read(page.image)[0].fields["credit_code"]
    assert (code.text, code.reason) == ("91330199MA2K71237Q", "the QR code holds another code")


@pytest.mark.parametrize(
    ("name", "entity_type"),
    [("杭州明达有限贵任公司", "有限贵任公司"), ("杭州明达股分有限公司", "其他有限贵任公司")],
)
def test_misprinted_legal_form_is_kept_and_flagged(reader, make_page, name, entity_type):
    fields = reader.read(make_page(name=name, type=entity_type).image)[0].fields
    assert (fields["name"].text, fields["type"].text) == (name, entity_type)
    assert fields["name"].review and fields["type"].review


@pytest.mark.parametrize(
    ("layout", "variant"),
    [
        ("old-original", "individual-validity"),
        ("old-original", "sole-1990s"),
        ("old-duplicate", "company-wide"),
    ],
)
def test_older_form_is_read(reader, make_page, layout, variant):
    page = make_page(
        layout, variant, address="浙江省杭州市西湖区文三街道明达路88号明达科技大厦1208室"
    )
    assert get_key_fields(reader.read(page.image)[0].fields) == get_key_fields(page.fields)


def test_values_that_overprint_their_labels_are_restored_or_flagged(reader, make_page):
    restored_count = 0
    for seed in (4, 6, 8):
        page = make_page("old-original", "individual-overprinted", seed)
        fields = reader.read(page.image)[0].fields
        actual = get_key_fields(fields)
        for key, expected in get_key_fields(page.fields).items():
            assert actual[key] == expected or fields[key].review
            is_overprinted = fields[key].reason == "its start is printed over its label"
            restored_count += is_overprinted and actual[key] == expected
    assert restored_count


@pytest.mark.parametrize(
    ("key", "text"), [("name", "杭州明达贸易有"), ("registered_capital", "伍拾")]
)
def test_truncated_value_is_kept_and_flagged(reader, make_page, key, text):
    page = make_page("landscape-original", type="有限责任公司", **{key: text})
    field = reader.read(page.image)[0].fields[key]
    assert (field.text, field.review) == (text, True)


def test_seal_and_watermark_text_is_excluded(reader, make_page, fonts):
    page, rng = make_page("landscape-original"), Random(1)
    seal_mask = np.zeros(page.image.shape[:2], np.uint8)
    overlays.paste_centered(
        seal_mask,
        overlays.render_seal(rng, fonts.sample_style(rng), "某某商贸有限公司"),
        520,
        640,
        0.7,
        20,
    )
    composite_mask(page.image, seal_mask, (235, 50, 50), 0.8)
    composite_mask(
        page.image,
        overlays.render_watermark(
            rng, fonts.sample_style(rng), "仅供办理业务使用", seal_mask.shape, 45, True
        ),
        (120, 120, 120),
        0.25,
    )
    (result,) = reader.read(page.image)
    assert get_key_fields(result.fields) == get_key_fields(page.fields)
    scopes = (
        remove_punctuation(text)
        for text in (page.fields["business_scope"], result.fields["business_scope"].text)
    )
    assert count_character_errors(*scopes) <= 2


def render_form(fonts, rows):
    """Return a white page with each (text, x, y, font size) of `rows`."""
    alpha_mask, style = np.zeros((1000, 1400), np.uint8), FontStyle(fonts.faces, fonts.faces)
    for text, x, y, font_size in rows:
        overlays.paste_mask(alpha_mask, style.render_text(text, font_size)[0], x, y)
    return np.repeat(255 - alpha_mask[..., None], 3, 2)


SCOPE = [
    "技术服务技术开发技术咨询技术交流技术转让", "日用百货销售服装服饰零售五金产品批发信息",
    "建筑材料销售机械设备租赁电子产品销售广告", "企业管理咨询市场营销策划会议及展览服务等",
] * 3  # fmt: skip
DENSE_FORM = [
    ("营业执照", 440, 90, 120),
    ("证照编号:12345678901234567", 110, 230, 20),
    ("统一社会信用代码", 110, 262, 22),
    ("91350100M000100Y43(1/1)", 110, 292, 22),
    ("名      称", 110, 380, 26), ("福州市鼓楼区宏远建筑装饰材料销售有限公", 252, 380, 24), ("司", 252, 408, 24),
    ("类      型", 110, 450, 26), ("有限责任公司", 252, 450, 24),
    ("法定代表人", 110, 505, 26), ("王建国", 252, 505, 24),
    ("经 营 范 围", 104, 560, 26), *((text, 252, 560 + 25.2 * i, 24) for i, text in enumerate(SCOPE)),
    ("注册资本", 752, 380, 26), ("壹佰万元整", 872, 380, 24),
    ("成立日期", 752, 450, 26), ("2019年09月16日", 872, 450, 24),
    ("营业期限", 752, 505, 26), ("2019年09月16日至长期", 872, 505, 24),
    ("住    所", 752, 560, 26), ("福州市鼓楼区五四路158号", 872, 560, 24),
]  # fmt: skip


def test_dense_form_is_read(reader, fonts):
    """It has a tall title, a serial number, spaced labels, a wrap, and a tight scope beside a column."""
    (page,) = reader.read(render_form(fonts, DENSE_FORM))
    assert page.title == "营业执照"
    assert {key: field.text for key, field in page.fields.items()} == {
        "credit_code": "91350100M000100Y43",
        "name": "福州市鼓楼区宏远建筑装饰材料销售有限公司",
        "type": "有限责任公司",
        "legal_representative": "王建国",
        "registered_capital": "壹佰万元整",
        "established": "2019年09月16日",
        "term": "2019年09月16日至长期",
        "address": "福州市鼓楼区五四路158号",
        "business_scope": "".join(SCOPE),
        "serial_number": "12345678901234567",
    }


@pytest.mark.parametrize("is_grayscale", [False, True])
@pytest.mark.parametrize("unit_offset", [0, 30])
def test_issue_date_under_a_seal_is_read(reader, fonts, is_grayscale, unit_offset):
    footer = [
        ("登记机关", 860, 760, 28),
        ("2021", 960, 860, 24),
        ("06", 1075, 860, 24),
        ("16", 1165, 860, 24),
    ]
    footer += [(unit, 1025 + 92 * i, 858 + unit_offset, 28) for i, unit in enumerate("年月日")]
    image, seal_mask, rng = (
        render_form(fonts, DENSE_FORM + footer),
        np.zeros((1000, 1400), np.uint8),
        Random(1),
    )
    overlays.paste_centered(
        seal_mask,
        overlays.render_seal(rng, fonts.sample_style(rng), "鼓楼区市场监督管理局"),
        1130,
        800,
        0.65,
    )
    composite_mask(image, seal_mask, (235, 70, 70), 0.7)
    (page,) = reader.read(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if is_grayscale else image)
    assert page.fields["issued"].value == "2021-06-16"
    assert [key for key, field in page.fields.items() if "监督" in field.text] == ["authority"]


def test_electronic_license_footnote_gives_no_values(reader, make_page):
    page = make_page("landscape-electronic")
    (result,) = reader.read(page.image)
    assert get_key_fields(result.fields) == get_key_fields(page.fields)
    assert result.fields["issued"].value == parse_date(page.fields["issued"])


@pytest.mark.parametrize("name", ["杭州明达贸易有很公司", "魑魅魍魉饕餮貔貅工作室"])
def test_misprinted_or_rare_name_is_not_rewritten(reader, make_page, name):
    assert (
        reader.read(make_page("landscape-original", name=name).image)[0].fields["name"].text == name
    )


def test_the_shenzhen_notice_gives_no_fields(reader, make_page):
    page = make_page("landscape-original", "company-shenzhen")
    assert set(reader.read(page.image)[0].fields) == {*page.fields, "authority"}


@pytest.mark.parametrize("copy", ["original", "duplicate", "electronic"])
def test_title_and_copy(reader, make_page, copy):
    (page,) = reader.read(make_page(f"landscape-{copy}").image)
    assert (page.is_license, page.title, page.copy, page.warnings) == (True, "营业执照", copy, [])


def test_another_document_gets_lines_in_order_and_no_fields(reader, fonts, corpus):
    document = render_document(Random(3), fonts, corpus)
    (page,) = reader.read(document.image)
    expected = remove_punctuation("".join(box.text for box in document.boxes))
    assert not page.is_license and not page.fields
    assert count_character_errors(expected, remove_punctuation(page.text)) < 0.04 * len(expected)


@pytest.mark.parametrize("text", ["王伟", "技术服务、技术开发、技术咨询、技术交流、" * 3])
def test_line_crop_of_any_length_is_read(reader, fonts, text):
    alpha_mask = fonts.sample_style(Random(0), "song").render_text(text)[0]
    assert reader.read(255 - np.pad(alpha_mask, 4))[0].text == text


@pytest.mark.parametrize("shape", [(1, 1), (2, 2000), (2000, 2), (40, 400), (900, 1200)])
def test_blank_image_of_any_shape_has_no_text(reader, shape):
    (page,) = reader.read(np.full(shape, 200, np.uint8))
    assert (page.is_license, page.lines, page.rotation) == (False, [], 0)
