"""Elongated images, such as scrolling screenshots."""

from random import Random

import cv2
import numpy as np
import pytest
from helpers import encode_image, get_key_fields

WIDTH = 1170
MESSAGES = ["请查收相关材料", "好的已经收到了", "明天上午再联系", "谢谢您的配合"]


def build_screenshot(height, *placements):
    """Return a plain image with each (image, y) of `placements` at its left edge."""
    screenshot = np.full((height, WIDTH, 3), 240, np.uint8)
    for image, y in placements:
        screenshot[y : y + len(image), : image.shape[1]] = image
    return screenshot


def fit_width(image):
    size = (WIDTH, len(image) * WIDTH // image.shape[1])
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def render_message(fonts, text):
    mask = np.pad(
        fonts.sample_style(Random(0), "song").render_text(text, 40)[0], ((0, 0), (150, 0))
    )
    return (240 * (1 - mask[..., None] / 255)).astype(np.uint8)


@pytest.mark.parametrize(
    ("layout", "quarter_turns", "height", "y"),
    [
        ("landscape-duplicate", 0, 12000, 0),
        # Across the boundary between two tiles.
        ("landscape-duplicate", 0, 12000, 6400),
        ("portrait-original", 0, 6000, 4345),
        ("landscape-duplicate", 1, 6000, 2200),
        # Longer than the 32767 pixels that cv2.remap accepts.
        ("landscape-duplicate", 0, 34000, 33000),
    ],
)
def test_license_anywhere_gives_the_same_fields(
    reader, make_page, layout, quarter_turns, height, y
):
    sample = make_page(layout)
    image = fit_width(np.rot90(sample.image, quarter_turns))
    (page,) = reader.read(encode_image(build_screenshot(height, (image, y)), "JPEG", quality=90))
    assert get_key_fields(page.fields) == get_key_fields(sample.fields)
    assert (page.rotation, page.warnings) == (90 * quarter_turns, [])
    expected_box = np.add(reader.read(image)[0].fields["name"].box, (0, y))
    assert abs(page.fields["name"].box - expected_box).max() < 12


def test_license_in_a_wide_image(reader, make_page):
    sample = make_page()
    image = np.pad(sample.image, ((0, 0), (1500, 3000), (0, 0)), constant_values=240)
    assert get_key_fields(reader.read(image)[0].fields) == get_key_fields(sample.fields)


@pytest.mark.parametrize("has_license", [False, True])
def test_all_text_is_returned_once_and_in_order(reader, make_page, fonts, has_license):
    sample = make_page()
    # The first message lies on the boundary between two tiles.
    placements = [
        (render_message(fonts, text), y)
        for text, y in zip(MESSAGES, (1725, 3300, 4400, 6800), strict=True)
    ]
    if has_license:
        placements.append((fit_width(sample.image), 3450))
    (page,) = reader.read(build_screenshot(7000, *placements))
    assert [line.text for line in page.lines if line.text in MESSAGES] == MESSAGES
    assert get_key_fields(page.fields) == (get_key_fields(sample.fields) if has_license else {})


@pytest.mark.parametrize("second_y", [1000, 5000])
def test_second_license_is_reported(reader, make_page, second_y):
    first, second = (fit_width(make_page(seed=seed).image) for seed in range(2))
    (page,) = reader.read(build_screenshot(6000, (first, 100), (second, second_y)))
    assert "several_licenses" in page.warnings
    assert all(field.review for field in page.fields.values())
