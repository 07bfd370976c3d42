import io

import numpy as np
import pytest
from helpers import get_key_fields
from PIL import Image

from license_ocr import ImageError
from license_ocr.schema.results import get_page_status


def test_pillow_image_and_binary_file_give_the_same_fields(reader, samples, sample):
    with Image.open(sample) as image, sample.open("rb") as file:
        for source in (image, file):
            (page,) = reader.read(source)
            assert (page.file, get_key_fields(page.fields)) == (
                None,
                get_key_fields(samples[sample]),
            )


def build_tiff_with_damaged_first_page(image):
    buffer = io.BytesIO()
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 255, (600, 600), np.uint8))
    noise.save(buffer, "TIFF", save_all=True, append_images=[image], compression="tiff_deflate")
    content = bytearray(buffer.getvalue())
    content[8:2000] = bytes(1992)
    return bytes(content)


def test_damaged_page_does_not_lose_the_others(reader, samples, sample):
    content = build_tiff_with_damaged_first_page(Image.open(sample))
    (page,) = reader.read(content)
    assert (page.page, page.warnings, get_page_status(page.to_dict())) == (
        2,
        ["damaged_pages"],
        "review",
    )
    assert get_key_fields(page.fields) == get_key_fields(samples[sample])

    pages = reader.iter_pages(content)
    assert next(pages)[0].page == 2
    with pytest.raises(ImageError, match="page 1 could not be read"):
        next(pages)


def test_expected_values_are_compared_as_typed_values(reader, make_page):
    image = make_page(established="二〇一五年五月十八日", registered_capital="伍佰万元整").image
    expected = {
        "established": "2015-5-18",
        "registered_capital": 5000000,
        "legal_representative": "王建华",
        "paid_in_capital": "1万元",
        "address": None,
    }
    (page,) = reader.read(image, expected=expected)
    assert page.verification == {
        "established": "match",
        "registered_capital": "match",
        "legal_representative": "mismatch",
        "paid_in_capital": "uncertain",
    }
    assert (page.status, page.has_emblem) == ("review", True)


def test_another_document_verifies_nothing(reader):
    (page,) = reader.read(np.full((64, 64), 255, np.uint8), expected={"name": "甲公司"})
    assert (page.status, page.verification) == ("not_license", {"name": "uncertain"})


def test_review_options_select_what_counts(reader, sample):
    (strict,) = reader.read(sample, review_threshold=1)
    (limited,) = reader.read(sample, review_threshold=1, review_fields=["paid_in_capital"])
    assert all(field.review for field in limited.fields.values())
    assert (strict.status, limited.status) == ("review", "ok")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"expected": {"company": "甲"}}, "unknown field 'company' in expected"),
        ({"expected": {"name": ["甲"]}}, "expected name must be a string"),
        ({"expected": {"issued": "01/02/2024"}}, "expected issued: 01/02/2024 is ambiguous"),
        ({"review_fields": ["owner"]}, "unknown field 'owner' in review_fields"),
        ({"review_threshold": float("nan")}, "review_threshold must be"),
    ],
)
def test_invalid_options_fail_before_decoding(reader, options, message):
    with pytest.raises(ValueError, match=message):
        reader.iter_pages(b"", **options)
