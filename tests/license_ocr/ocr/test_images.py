"""Every supported source gives the same fields as the clean page."""

import io
import tempfile

import numpy as np
import pillow_heif
import pytest
from helpers import encode_image, get_key_fields
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps, PngImagePlugin

from license_ocr import ImageError
from license_ocr.ocr import images
from license_ocr.ocr.decoders.base import MAX_BYTES
from license_ocr.ocr.images import load_image, load_pages

pillow_heif.register_heif_opener()

NOISE = np.random.default_rng(0).integers(0, 255, (300, 300, 3), np.uint8)


def encode_on_transparency(image, text_color):
    result = Image.new("RGBA", image.size, text_color)
    result.putalpha(ImageOps.invert(image.getchannel("R")))
    return encode_image(result)


def encode_with_large_xmp(image):
    metadata = PngImagePlugin.PngInfo()
    metadata.add_itxt("XML:com.adobe.xmp", "<rdf:li/>" * 500_000, zip=True)
    return encode_image(image, pnginfo=metadata, compress_level=1)


def encode_long_screenshot(image):
    screenshot = Image.new("RGB", (image.width, 12_000), "white")
    screenshot.paste(image, (0, 7000))
    return encode_image(screenshot, "JPEG", quality=95)


def encode_fax(image):
    scan = image.resize((image.width * 2, image.height), Image.Resampling.LANCZOS)
    return encode_image(scan, "TIFF", dpi=(196, 98))


ENCODERS = {
    "black text on transparency": lambda image: encode_on_transparency(image, "black"),
    "white text on transparency": lambda image: encode_on_transparency(image, "white"),
    "16-bit PNG": lambda image: encode_image(
        np.asarray(image.convert("L")).astype(np.uint16) * 257
    ),
    "PNG with large XMP": encode_with_large_xmp,
    "CMYK JPEG": lambda image: encode_image(image.convert("CMYK"), "JPEG", quality=95),
    "JPEG without end marker": lambda image: encode_image(image, "JPEG", quality=95)[:-2],
    "MPO": lambda image: encode_image(
        image, "MPO", save_all=True, append_images=[image.rotate(90)], quality=95
    ),
    "GIF": lambda image: encode_image(image, "GIF"),
    "BMP": lambda image: encode_image(image, "BMP"),
    "WebP": lambda image: encode_image(image, "WEBP", quality=90, method=0),
    "HEIC": lambda image: encode_image(
        image, "HEIF", quality=70, enc_params={"preset": "ultrafast"}
    ),
    "TIFF": lambda image: encode_image(image, "TIFF", compression="tiff_lzw"),
    "non-square pixels": encode_fax,
    "PDF": lambda image: encode_image(image, "PDF", quality=95),
    "long screenshot": encode_long_screenshot,
    "48 megapixels": lambda image: encode_image(
        image.resize((8000, 6000), Image.Resampling.BILINEAR), "JPEG"
    ),
}


@pytest.mark.parametrize("encoding", ENCODERS)
def test_each_encoding_gives_the_same_fields_under_any_name(
    reader, samples, sample, tmp_path, encoding
):
    path = tmp_path / "测试 目录" / "执照〔1〕.JPG"
    path.parent.mkdir()
    path.write_bytes(ENCODERS[encoding](Image.open(sample)))
    (page,) = reader.read(path)
    assert get_key_fields(page.fields) == get_key_fields(samples[sample])


@pytest.mark.parametrize("image_format", ["PDF", "TIFF"])
def test_each_page_gets_a_result(reader, samples, image_format):
    paths = list(samples)[:2]
    first, second = map(Image.open, paths)
    pages = reader.read(encode_image(first, image_format, save_all=True, append_images=[second]))
    assert [(page.page, page.fields["established"].text) for page in pages] == [
        (number, samples[path]["established"]) for number, path in enumerate(paths, 1)
    ]


def test_boxes_are_in_input_pixels_after_downscaling(reader, sample):
    image = Image.open(sample)
    enlarged = encode_image(image.resize((image.width * 3, image.height * 3)), "JPEG")
    boxes = [np.array(reader.read(source)[0].fields["name"].box) for source in (sample, enlarged)]
    assert abs(boxes[0] - boxes[1] / 3).max() < 8


def test_all_source_types_give_the_same_pixels(tmp_path):
    content = encode_image(NOISE)
    (path := tmp_path / "a.png").write_bytes(content)
    with path.open("rb") as file, tempfile.SpooledTemporaryFile() as upload:
        upload.write(content)  # This leaves the position at the end.
        sources = [path, str(path), content, bytearray(content), memoryview(content), NOISE]
        for source in [*sources, file, upload, io.BytesIO(content), Image.open(path)]:
            (page_image,) = load_pages(source)
            assert np.array_equal(page_image.image, NOISE), type(source)
        assert not file.closed


def test_a_pillow_image_is_oriented_and_left_unchanged():
    exif = Image.Exif()
    exif[0x0112] = 6
    image = Image.open(io.BytesIO(encode_image(NOISE[:200], "JPEG", exif=exif)))
    (page_image,) = load_pages(image, min_long_side=100)
    assert (page_image.image.shape, page_image.scale) == ((100, 67, 3), 3)
    assert image.size == (300, 200)


@pytest.mark.parametrize("source", [io.StringIO("text"), 7, None])
def test_an_unsupported_source_type_is_refused(source):
    with pytest.raises(TypeError, match="binary mode"):
        list(load_pages(source))


INVALID_SOURCES = {
    "empty file": (b"", "empty"),
    "empty image": (Image.new("RGB", (0, 5)), "empty"),
    "text": (b"hello", "not an image"),
    **{
        f"truncated {image_format}": (encode_image(NOISE, image_format)[:9000], "cut off|damaged")
        for image_format in ("JPEG", "PNG", "PDF", "TIFF", "WEBP", "GIF", "BMP", "HEIF")
    },
    "truncated Pillow image": (Image.open(io.BytesIO(encode_image(NOISE)[:9000])), "cut off"),
    "float array": (np.zeros((9, 9)), "uint8"),
}


@pytest.mark.parametrize("name", INVALID_SOURCES)
def test_the_error_for_an_invalid_source_states_the_cause(name):
    source, message = INVALID_SOURCES[name]
    with pytest.raises(ImageError, match=message) as error_info:
        list(load_pages(source))
    assert type(error_info.value) is ImageError


def test_a_file_over_the_size_limit_is_refused(tmp_path):
    with (tmp_path / "large").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(ImageError, match="200 MB"):
        list(load_pages(tmp_path / "large"))
    with (tmp_path / "large").open("rb") as file, pytest.raises(ImageError, match="200 MB"):
        images.read_stream(file)


def test_load_image_names_the_path_in_errors(tmp_path):
    with pytest.raises(ImageError, match=r"missing\.png: no such file"):
        load_image(tmp_path / "missing.png")


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(
    st.sampled_from(["JPEG", "PNG", "GIF", "TIFF", "WEBP", "PDF"]),
    st.integers(0, 400),
    st.binary(min_size=1, max_size=4),
)
def test_corruption_gives_rgb_pages_or_an_image_error(image_format, offset, garbage):
    content = encode_image(NOISE[:20, :20], image_format)
    try:
        page_images = list(
            load_pages(content[:offset] + garbage + content[offset + len(garbage) :])
        )
    except ImageError as error:
        assert any(cause in str(error) for cause in ("damaged", "cut off", "limit"))
    else:
        assert [(page.number, page.image.shape[2]) for page in page_images] == [(1, 3)]
        assert page_images[0].image.dtype == np.uint8 and page_images[0].image.size
