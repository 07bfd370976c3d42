"""Decode the base64 images in request bodies."""

import base64
import io

from PIL import Image

from license_ocr.web.limits import MAX_CROP_PIXELS


def decode_base64(text: object) -> bytes:
    """Decode standard, line-wrapped, unpadded or URL-safe base64, or a data URL.

    Raises:
        ValueError: `text` is not a string, is another kind of URL, or is not base64.
    """
    if not isinstance(text, str):
        raise ValueError("expected a base64 string")
    if text.startswith(("http:", "https:", "file:")):
        raise ValueError("the service fetches no URL: send the file's content")
    if text.lstrip().startswith("data:"):
        text = text.partition(",")[2]
    payload = "".join(text.split()).rstrip("=")
    altchars = b"-_" if "-" in payload or "_" in payload else None
    try:
        return base64.b64decode(payload + "=" * (-len(payload) % 4), altchars, validate=True)
    except ValueError as error:
        raise ValueError("the image is not valid base64") from error


def decode_crop(image_format: str, text: object) -> bytes:
    """Return the file content of a base64 crop, after checking that it decodes.

    Raises:
        ValueError: The crop is not a valid `image_format` image of at most MAX_CROP_PIXELS.
    """
    content = decode_base64(text)
    message = f"a crop must be a {image_format} of at most {MAX_CROP_PIXELS} pixels"
    try:
        with Image.open(io.BytesIO(content), formats=[image_format]) as image:
            if image.width * image.height > MAX_CROP_PIXELS:
                raise ValueError(message)
            image.load()
    except Exception as error:  # Pillow's decoders share no exception type.
        raise ValueError(message) from error
    return content
