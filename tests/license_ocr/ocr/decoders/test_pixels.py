import io

import numpy as np
import pytest
from helpers import encode_image
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps

from license_ocr.ocr.decoders.base import MAX_DECODED_PIXELS
from license_ocr.ocr.decoders.pixels import MIN_LONG_SIDE, get_reduction_factor
from license_ocr.ocr.images import load_pages


def build_exif(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_the_exif_orientation_is_applied(orientation, image_format):
    pixels = np.arange(72, dtype=np.uint8).reshape(4, 6, 3)
    content = encode_image(pixels, image_format, exif=build_exif(orientation))
    expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(content))))
    assert np.array_equal(next(load_pages(content)).image, expected)


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        ((3999, 3000), 1),
        ((4000, 3000), 2),
        ((8000, 6000), 4),
        ((1170, 12_000), 1),
        ((65_000, 1440), 1),
    ],
)
def test_the_reduction_factor(size, expected):
    assert get_reduction_factor(*size, MIN_LONG_SIDE) == expected


@given(st.integers(1, 200_000), st.integers(1, 200_000))
def test_the_decoded_area_is_bounded(width, height):
    factor = get_reduction_factor(width, height, MIN_LONG_SIDE)
    assert width * height / factor**2 <= MAX_DECODED_PIXELS


@pytest.mark.parametrize(
    ("options", "expected_size"),
    [
        ({"dpi": (204, 98)}, (204, 204)),
        ({"dpi": (100, 200)}, (408, 98)),
        ({"dpi": (204, 98), "tiffinfo": {0x0112: 6}}, (204, 204)),
        ({"dpi": (204, 196)}, (204, 98)),
        ({"dpi": (300, 1)}, (204, 98)),
    ],
)
def test_non_square_pixels_are_resampled(options, expected_size):
    content = encode_image(Image.new("1", (204, 98)), "TIFF", compression="group4", **options)
    assert next(load_pages(content)).image.shape[1::-1] == expected_size


@pytest.mark.parametrize(("dpi", "expected_height"), [((204, 98), 204), ((300, 72), 98)])
def test_the_dpi_of_a_png_counts_only_for_a_fax(dpi, expected_height):
    content = encode_image(Image.new("1", (204, 98)), dpi=dpi)
    assert len(next(load_pages(content)).image) == expected_height


def test_the_stored_pixel_grid_is_kept_for_annotations():
    content = encode_image(Image.new("1", (204, 98)), "TIFF", dpi=(204, 98))
    assert next(load_pages(content, None)).image.shape[1::-1] == (204, 98)


def draw_strokes(image, color):
    for x in range(30, 70, 4):
        ImageDraw.Draw(image).line((x, 30, x, 70), color)
    return image


def test_white_text_is_darkened_and_a_seal_stays_red():
    image = draw_strokes(Image.new("RGBA", (100, 100)), "white")
    image.putpixel((5, 5), (255, 0, 0, 255))
    pixels = next(load_pages(image)).image
    assert [pixels[y, x].tolist() for x, y in ((30, 50), (31, 50), (5, 5))] == [
        [0, 0, 0],
        [255, 255, 255],
        [255, 0, 0],
    ]


def test_white_paper_on_transparency_is_not_inverted():
    image = Image.new("RGBA", (100, 100))
    image.paste("white", (25, 25, 75, 75))
    pixels = next(load_pages(draw_strokes(image, "black"))).image
    assert (pixels[50, 30].max(), pixels[50, 31].min()) == (0, 255)
