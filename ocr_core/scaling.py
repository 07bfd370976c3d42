"""Fast image resizing that preserves thin strokes."""

import cv2

from ocr_core.samples import Array

# The image is halved while it is at least this many times the target size.
MIN_HALVING_RATIO = 1.8


def resize_image(image: Array, size: tuple[int, int]) -> Array:
    """Return `image` resized to `size`, given as (width, height)."""
    # OpenCV's area filter is slow at non-integer ratios; repeated halving approximates it.
    while (
        image.shape[1] >= MIN_HALVING_RATIO * size[0] and len(image) >= MIN_HALVING_RATIO * size[1]
    ):
        image = cv2.resize(
            image, (image.shape[1] // 2, len(image) // 2), interpolation=cv2.INTER_LINEAR
        )
    return (
        image
        if image.shape[1::-1] == size
        else cv2.resize(image, size, interpolation=cv2.INTER_LINEAR)
    )
