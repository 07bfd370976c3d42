"""Training sample types."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Batch = dict[str, Array]


@dataclass
class TextBox:
    """One line of text on a page.

    `points` runs clockwise from the top left corner: a quadrilateral, or more pairs of points
    on the top and bottom edges for a curved line. `key` names the field. A box with `ignore` set is
    neither text nor background.
    """

    points: Array
    text: str = ""
    key: str = "other"
    ignore: bool = False


@dataclass
class PageSample:
    """An image file and its annotated text lines."""

    path: Path
    boxes: list[TextBox] = field(default_factory=list)
    # True if the image is a crop of a single line.
    is_line: bool = False

    @property
    def is_partially_labelled(self) -> bool:
        """True if only the fields are annotated, so that other text may lack a box."""
        non_field_boxes = [box for box in self.boxes if box.key == "other"]
        return 0 < len(non_field_boxes) < len(self.boxes) and all(
            box.ignore for box in non_field_boxes
        )


@dataclass
class LineSample:
    """A single-channel line image, its text and, if known, each character's center x in pixels."""

    image: Array
    text: str
    character_centers: Array | None = None


def build_rectangle(left: float, top: float, right: float, bottom: float) -> Array:
    """Return the (4, 2) polygon of an axis-aligned box, clockwise from the top left."""
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.float32)
