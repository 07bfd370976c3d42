"""Convert a Pillow image of any mode, size and orientation to an RGB page."""

import math
from collections.abc import Callable
from functools import cache, partial

import cv2
import numpy as np
from PIL import ExifTags, Image

from license_ocr.ocr.decoders.base import (
    MAX_DECODED_PIXELS,
    MAX_PAGE_ASPECT_RATIO,
    PageImage,
    check_pixel_count,
)

# The minimum long side after downscaling, in pixels: for the first pass, and for small print.
MIN_LONG_SIDE = 2000
HIGH_RESOLUTION_MIN_LONG_SIDE = 2600
# Ratios between the two axes' DPI that are corrected. A standard fax has 204 / 98 = 2.08.
MIN_DPI_RATIO, MAX_DPI_RATIO = 1.4, 4.5
# The range of a fax's horizontal DPI, nominally 200 or 204.
MIN_FAX_DPI, MAX_FAX_DPI = 199, 205
# The foreground is light if its edges are this many times stronger on black than on white.
LIGHT_FOREGROUND_EDGE_RATIO = 2.0

_EXIF_TRANSPOSITIONS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_AXIS_SWAPPING_ORIENTATIONS = (5, 6, 7, 8)


def get_reduction_factor(width: float, height: float, min_long_side: int | None) -> int:
    """Return the integer factor by which to downscale an image; 1 if `min_long_side` is None.

    An elongated image, such as a scrolling screenshot, keeps the short side of an ordinary page
    however long it is, up to an area of MAX_DECODED_PIXELS.
    """
    if min_long_side is None:
        return 1
    long_side = min(max(width, height), MAX_PAGE_ASPECT_RATIO * min(width, height))
    area_factor = math.ceil(math.sqrt(width * height / MAX_DECODED_PIXELS))
    return max(1, int(long_side // min_long_side), area_factor)


def decode_downscaled(
    decode: Callable[[int | None], PageImage], min_long_side: int | None
) -> PageImage:
    """Return `decode(min_long_side)`, with `finer` set if a second pass would keep more pixels."""
    page_image = decode(min_long_side)
    height, width = (side * page_image.scale for side in page_image.image.shape[:2])
    if page_image.scale > get_reduction_factor(width, height, HIGH_RESOLUTION_MIN_LONG_SIDE):
        page_image.decode_high_resolution = cache(partial(decode, HIGH_RESOLUTION_MIN_LONG_SIDE))
    return page_image


def convert_image(image: Image.Image, min_long_side: int | None) -> PageImage:
    """Convert `image` to upright, opaque RGB.

    Args:
        image: An image that may not be loaded yet. A JPEG's size may be changed in place.
        min_long_side: See `get_reduction_factor`. None keeps the stored pixel grid, to which
            annotations refer, so non-square pixels are not corrected either.

    Raises:
        ImageError: `image` has more than MAX_PIXELS pixels.
    """
    width, height = image.size
    check_pixel_count(width, height)
    pixel_aspect_ratio = _get_pixel_aspect_ratio(image) if min_long_side else 1.0
    if (factor := get_reduction_factor(width, height, min_long_side)) > 1:
        image.draft(None, (max(1, width // factor), max(1, height // factor)))
    image.load()
    transposition = _EXIF_TRANSPOSITIONS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    if image.mode.startswith(("I", "F")):
        image = _convert_to_8_bits(image)
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
    if image.mode != mode:
        image = image.convert(mode)
    if (factor := get_reduction_factor(*image.size, min_long_side)) > 1:
        image = image.reduce(factor)
    scale = max(width, height) / max(image.size)
    if mode == "RGBA":
        image = _flatten_alpha(image)
    if transposition is not None:
        image = image.transpose(transposition)
    if pixel_aspect_ratio != 1:
        image = _resample_to_square_pixels(image, pixel_aspect_ratio)
    return PageImage(np.asarray(image if image.mode == "RGB" else image.convert("RGB")), scale)


def _get_pixel_aspect_ratio(image: Image.Image) -> float:
    """Return a pixel's height over its width after EXIF orientation, or 1 for no correction."""
    x_dpi, y_dpi = map(float, image.info.get("dpi") or image.info.get("resolution") or (1, 1))
    if not (x_dpi > 0 and y_dpi > 0):
        return 1.0
    # Viewers ignore the DPI of other formats, so it is often stale unless it comes from a fax.
    if image.format != "TIFF" and not MIN_FAX_DPI <= x_dpi <= MAX_FAX_DPI:
        return 1.0
    if not MIN_DPI_RATIO <= max(x_dpi, y_dpi) / min(x_dpi, y_dpi) <= MAX_DPI_RATIO:
        return 1.0
    if image.getexif().get(ExifTags.Base.Orientation) in _AXIS_SWAPPING_ORIENTATIONS:
        return y_dpi / x_dpi
    return x_dpi / y_dpi


def _resample_to_square_pixels(image: Image.Image, pixel_aspect_ratio: float) -> Image.Image:
    """Upsample the axis that has the lower resolution."""
    width = round(image.width * max(1, 1 / pixel_aspect_ratio))
    height = round(image.height * max(1, pixel_aspect_ratio))
    check_pixel_count(width, height)
    return image.resize((width, height), Image.Resampling.BICUBIC)


def _convert_to_8_bits(image: Image.Image) -> Image.Image:
    values = np.asarray(image)
    values = values.astype(values.dtype.newbyteorder("="), copy=False)
    return Image.fromarray(cv2.convertScaleAbs(values, alpha=255 / max(float(values.max()), 1)))


def _measure_edge_strength(image: Image.Image, background: int) -> float:
    """Return the total horizontal gradient of an RGBA `image` on a gray level `background`."""
    composite = Image.new("L", image.size, background)
    composite.paste(image.convert("L"), mask=image)
    values = np.asarray(composite)
    return cv2.norm(values, np.roll(values, 1, axis=1), cv2.NORM_L1)


def _flatten_alpha(image: Image.Image) -> Image.Image:
    """Composite an RGBA `image` on white. A light foreground is darkened first."""
    alpha = image.getchannel("A")
    if alpha.getextrema() == (255, 255):
        return image
    edge_threshold = LIGHT_FOREGROUND_EDGE_RATIO * _measure_edge_strength(image, 255)
    if _measure_edge_strength(image, 0) > edge_threshold:
        # Inverting the lightness alone keeps the hue, so that a seal stays red.
        rgb = np.asarray(image)[..., :3]
        darkened = (255 - rgb.max(2, keepdims=True)) + (rgb - rgb.min(2, keepdims=True))
        image = Image.fromarray(np.dstack([darkened, np.asarray(alpha)]))
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
