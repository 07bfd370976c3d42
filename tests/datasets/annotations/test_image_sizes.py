import json

import cv2
import numpy as np
import pytest
from helpers import encode_image
from PIL import ExifTags, Image

from datasets.annotations.loader import DatasetError, load_annotated_pages
from license_ocr.ocr.images import load_image

# Left, top, right and bottom of a white rectangle in the stored pixels.
BOUNDS = (10, 20, 70, 30)


def encode_page(orientation=1, size=(120, 60), image_format="PNG"):
    image = Image.new("L", (120, 60))
    image.paste(255, BOUNDS)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return encode_image(image.resize(size, Image.Resampling.NEAREST), image_format, exif=exif)


def format_annotation(suffix, width, height, bounds=BOUNDS):
    if suffix == "json":
        shape = {"label": "text", "shape_type": "rectangle", "points": [bounds[:2], bounds[2:]]}
        return json.dumps({"shapes": [shape], "imageWidth": width, "imageHeight": height})
    box = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>".format(*bounds)
    return (
        f"<annotation><size><width>{width}</width><height>{height}</height></size>"
        f"<object><name>text</name><bndbox>{box}</bndbox></object></annotation>"
    )


def read_page(write_files, image, suffix, *annotation):
    contents = {"a.png": image, f"a.{suffix}": format_annotation(suffix, *annotation)}
    return load_annotated_pages(write_files(contents))[0]


def assert_box_encloses_rectangle(page):
    mask = (load_image(page.path)[..., 0] > 127).astype(np.uint8)
    left, top, width, height = cv2.boundingRect(mask)
    right, bottom = left + width, top + height
    expected = [[left, top], [right, top], [right, bottom], [left, bottom]]
    np.testing.assert_allclose(page.boxes[0].points, expected, atol=1)


@pytest.mark.parametrize("suffix", ["xml", "json"])
@pytest.mark.parametrize("size", [(120, 60), (240, 120), (91, 45)])
@pytest.mark.parametrize("orientation", [1, 5, 6, 7, 8])
def test_boxes_follow_resizing_and_exif_orientation(write_files, orientation, size, suffix):
    page = read_page(write_files, encode_page(orientation, size), suffix, 120, 60)
    assert_box_encloses_rectangle(page)


@pytest.mark.parametrize("image_format", ["JPEG", "TIFF", "WEBP"])
@pytest.mark.parametrize("annotation", [(120, 60, BOUNDS), (60, 120, (30, 10, 40, 70))])
def test_boxes_may_be_in_stored_or_oriented_pixels(write_files, annotation, image_format):
    page = read_page(write_files, encode_page(6, image_format=image_format), "xml", *annotation)
    assert_box_encloses_rectangle(page)


@pytest.mark.parametrize("size", [(0, 0), ("", "")])
def test_unknown_size_is_ignored(write_files, size):
    assert_box_encloses_rectangle(read_page(write_files, encode_page(), "xml", *size))


def test_labelme_always_follows_exif_orientation(write_files):
    page = read_page(write_files, encode_page(3), "json", 120, 60, (50, 30, 110, 40))
    assert_box_encloses_rectangle(page)


@pytest.mark.parametrize(
    ("orientation", "size", "message"),
    [
        (1, (60, 120), "is 60x120, but .*a.png is 120x60"),
        (1, (120, 80), "is 120x80, but .*a.png is 120x60"),
        (1, (24, 12), "box 1 lies outside"),
        (3, (120, 60), "whether the boxes follow EXIF orientation 3"),
        (1, (-120, 60), "must be positive"),
    ],
)
def test_size_that_does_not_locate_the_boxes_is_rejected(write_files, orientation, size, message):
    with pytest.raises(DatasetError, match=f"a.xml: .*{message}"):
        read_page(write_files, encode_page(orientation), "xml", *size)


def test_unreadable_image_is_named(write_files):
    with pytest.raises(DatasetError, match=r"a\.png: cannot read the image size"):
        read_page(write_files, b"text", "xml", 120, 60)
