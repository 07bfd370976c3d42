"""Conversion of rendered text to a recognizer's label."""

from crnn_tf.charset import normalize_character, normalize_text
from ocr_core.samples import Array, LineSample


def build_line_sample(image: Array, text: str, centers: Array) -> LineSample:
    """Return `image` with the normalized `text`, given the center x of each rendered character."""
    # Only a space between two Latin words is part of a label.
    indices = [
        index
        for index, character in enumerate(text)
        if character != " " or " " in normalize_text(text[max(index - 1, 0) : index + 2])
    ]
    label = "".join(normalize_character(text[index]) for index in indices)
    return LineSample(image, label, centers[indices])
