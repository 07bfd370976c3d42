import io
import struct
import zlib

import numpy as np
import pytest
from helpers import encode_image
from PIL import Image, TiffImagePlugin

from license_ocr.ocr.images import DamagedPagesError, ImageError, load_image, load_pages

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:PIL.TiffImagePlugin")

FRAMES = [
    Image.fromarray(np.random.default_rng(seed).integers(0, 255, (64, 64), np.uint8)).convert("RGB")
    for seed in range(3)
]
JPEG_OPTIONS = [{}, {"progressive": True}, {"restart_marker_blocks": 2}]


def encode_frames(frames, image_format, **options):
    return encode_image(frames[0], image_format, save_all=True, append_images=frames[1:], **options)


def decode_damaged(content):
    """Return the numbers of the pages that are yielded, and the error that follows them."""
    page_numbers = []
    with pytest.raises(DamagedPagesError) as error_info:
        for page_image in load_pages(content):
            assert np.array_equal(page_image.image, FRAMES[page_image.number - 1])
            page_numbers.append(page_image.number)
    return page_numbers, error_info.value


@pytest.mark.parametrize("options", JPEG_OPTIONS)
@pytest.mark.parametrize("missing_bytes", [1, 2])
def test_a_jpeg_without_its_end_marker_is_complete(options, missing_bytes):
    content = encode_image(FRAMES[0], "JPEG", **options)
    (page_image,) = load_pages(content[:-missing_bytes])
    assert np.array_equal(page_image.image, Image.open(io.BytesIO(content)))


@pytest.mark.parametrize("options", JPEG_OPTIONS)
def test_a_jpeg_that_lacks_pixels_is_refused_wherever_it_ends(options):
    content = encode_image(FRAMES[0].crop((0, 0, 48, 16)), "JPEG", **options)
    expected = np.asarray(Image.open(io.BytesIO(content)))
    for size in range(content.index(b"\xff\xda"), len(content) - 2):
        try:
            (page_image,) = load_pages(content[:size])
        except ImageError:
            continue
        assert np.array_equal(page_image.image, expected), size


@pytest.mark.parametrize("image_format", ["GIF", "WEBP", "PNG"])
def test_each_distinct_frame_of_an_animation_is_a_page(image_format):
    content = encode_frames([*FRAMES, FRAMES[0]], image_format, lossless=True)
    page_images = list(load_pages(content))
    assert [page_image.number for page_image in page_images] == [1, 2, 3]
    assert np.array_equal([page_image.image for page_image in page_images], FRAMES)


@pytest.mark.parametrize("image_format", ["TIFF", "GIF", "PNG"])
def test_a_truncated_last_page_keeps_the_others(image_format):
    page_numbers, error = decode_damaged(encode_frames(FRAMES, image_format)[:-2000])
    assert (page_numbers, error.page_numbers) == ([1, 2], (3,))
    assert str(error).startswith("page 3 could not be read")


def test_a_missing_tiff_directory_is_a_damaged_page():
    # With libtiff's compression, each directory follows its pixels.
    content = encode_frames(FRAMES, "TIFF", compression="tiff_lzw")
    page_numbers, error = decode_damaged(content[:-2000])
    assert (page_numbers, error.page_numbers) == ([1, 2], (3,))


def test_pages_after_a_damaged_one_keep_their_numbers(tmp_path):
    content = bytearray(encode_frames(FRAMES, "TIFF", compression="tiff_adobe_deflate"))
    content[8:108] = bytes(100)  # The first page's pixels.
    page_numbers, error = decode_damaged(content)
    assert (page_numbers, error.page_numbers) == ([2, 3], (1,))
    (tmp_path / "a.tif").write_bytes(content)
    with pytest.raises(ImageError, match="page 1"):
        load_image(tmp_path / "a.tif")


def test_a_tiff_thumbnail_is_not_a_page():
    stream = io.BytesIO()
    with TiffImagePlugin.AppendingTiffWriter(stream) as writer:
        for frame in FRAMES[:2]:
            for image, subfile_type in ((frame.reduce(4), 1), (frame, 2)):
                image.save(writer, "TIFF", tiffinfo={254: subfile_type})
                writer.newFrame()
    page_images = list(load_pages(stream))
    assert [page_image.number for page_image in page_images] == [1, 2]
    assert np.array_equal([page_image.image for page_image in page_images], FRAMES[:2])


@pytest.mark.parametrize("image_format", ["TIFF", "GIF"])
def test_too_many_frames_are_refused_before_decoding(image_format):
    frames = [Image.new("L", (1, 1), index % 256) for index in range(501)]
    with pytest.raises(ImageError, match="limit of 500 pages"):
        next(load_pages(encode_frames(frames, image_format)))


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("size", [(15_000, 14_000), (100_000, 100_000)])
def test_too_many_pixels_are_refused_from_the_header(size):
    content = bytearray(encode_image(np.zeros((1, 1), np.uint8)))
    content[16:24] = struct.pack(">II", *size)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    with pytest.raises(ImageError, match="200 megapixels"):
        next(load_pages(content))
