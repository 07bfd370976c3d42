"""Images with more than one document."""

import cv2
import numpy as np
import pytest
from helpers import get_key_fields

from datasets.pages.documents import render_labeled_form

PERMIT_ROWS = {
    "经营者名称": "河北样本餐饮有限公司",
    "法定代表人": "李样本",
    "住所": "河北省保定市莲池区光明路18号",
    "经营范围": "餐饮服务",
    "成立日期": "2023年05月12日",
}


def join_images(images, axis):
    """Return `images`, reduced, side by side if `axis` is 1 or else one above the other."""
    images = [
        cv2.resize(image, None, fx=0.8, fy=0.8, interpolation=cv2.INTER_AREA) for image in images
    ]
    size = max(image.shape[1 - axis] for image in images)
    padded = []
    for image in images:
        padding = [(0, 0)] * 3
        padding[1 - axis] = (0, size - image.shape[1 - axis])
        padded.append(np.pad(image, padding, constant_values=200))
    return np.concatenate(padded, axis)


@pytest.mark.parametrize(
    ("layout", "axis", "order", "quarter_turns"),
    [
        ("landscape-duplicate", 1, 1, 0),
        ("landscape-duplicate", 0, -1, 0),
        ("portrait-original", 1, -1, 0),
        ("landscape-original", 1, 1, 1),
    ],
)
def test_permit_beside_the_license_gives_no_values(
    reader, make_page, fonts, layout, axis, order, quarter_turns
):
    sample = make_page(layout)
    permit = render_labeled_form(fonts, "食品经营许可证", PERMIT_ROWS)
    images = [permit.image, np.rot90(sample.image, quarter_turns)][::order]
    (page,) = reader.read(join_images(images, axis))
    assert get_key_fields(page.fields) == get_key_fields(sample.fields)
    assert "several_licenses" not in page.warnings
    assert page.text.count("李样本") == page.text.count(sample.fields["legal_representative"]) == 1


@pytest.mark.parametrize("quarter_turns", range(4))
def test_second_license_is_reported_at_any_rotation(reader, make_page, quarter_turns):
    second = np.rot90(make_page("portrait-duplicate", seed=1).image, quarter_turns)
    (page,) = reader.read(join_images([make_page().image, second], 1))
    assert "several_licenses" in page.warnings


def test_form_with_the_same_labels_gets_only_lines(reader, fonts):
    (page,) = reader.read(render_labeled_form(fonts, "供应商信息表", PERMIT_ROWS).image)
    assert not page.is_license and "李样本" in page.text


def test_license_without_its_title_and_footer_is_read(reader, make_page):
    sample = make_page("portrait-duplicate")
    ys = [box.points[:, 1] for box in sample.boxes if box.key == "label"]
    (page,) = reader.read(sample.image[int(np.min(ys)) - 8 : int(np.max(ys)) + 150])
    assert page.title is None
    assert get_key_fields(page.fields) == get_key_fields(sample.fields)
