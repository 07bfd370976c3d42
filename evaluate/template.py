"""Layout templates: fixed field regions that replace boxes on pages that have none."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from datasets.input_files import report_errors_at
from license_ocr.schema.fields import FIELD_KEYS, LABEL_FIELDS
from ocr_core.samples import Array, TextBox, build_rectangle


@dataclass(frozen=True)
class LayoutTemplate:
    """The region of each field on an upright page that fills its image.

    Attributes:
        regions: By field key, a polygon in fractions of the page's width and height.
        is_landscape: The page is wider than it is high.
    """

    regions: Mapping[str, Array]
    is_landscape: bool

    def build_boxes(self, width: int, height: int, rotation: int) -> list[TextBox]:
        """Return the regions in the pixels of an image, or none if its page has another shape.

        Args:
            width: The image's width in pixels.
            height: The image's height in pixels.
            rotation: The clockwise rotation in degrees that makes the image upright.
        """
        quarter_turn_count = rotation // 90
        upright_width, upright_height = (height, width) if rotation % 180 else (width, height)
        if (upright_width > upright_height) != self.is_landscape:
            return []
        boxes = []
        for key, points in self.regions.items():
            for _ in range(quarter_turn_count):
                points = np.column_stack([points[:, 1], 1 - points[:, 0]])
            boxes.append(TextBox((points * (width, height)).astype(np.float32), key=key))
        return boxes


def _parse_numbers(name: str, values: Any, count: int) -> list[float]:
    if not (
        isinstance(values, list)
        and len(values) == count
        and all(type(value) in (int, float) and 0 <= value < math.inf for value in values)
    ):
        raise ValueError(f"{name} must be a list of {count} non-negative numbers, got {values!r}")
    return values


def _build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object, with each printed label replaced by its field's key."""
    entries: dict[str, Any] = {}
    for name, value in pairs:
        if (key := LABEL_FIELDS.get(name, name)) in entries:
            raise ValueError(f"{key!r} is given twice")
        entries[key] = value
    return entries


def load_template(path: Path) -> LayoutTemplate:
    """Parse `{"size": [width, height], "fields": {key: [left, top, right, bottom]}}`.

    A field is named by its key or by its printed label.

    Raises:
        DatasetError: The file is invalid.
        OSError: The file cannot be opened.
    """
    with report_errors_at(path):
        content = json.loads(path.read_bytes(), object_pairs_hook=_build_object)
        if not isinstance(content, dict):
            raise ValueError('expected a JSON object with "size" and "fields"')
        width, height = _parse_numbers('"size"', content["size"], 2)
        if not isinstance(content["fields"], dict) or not content["fields"]:
            raise ValueError('"fields" must be an object with at least one region')
        regions = {}
        for key, bounds in content["fields"].items():
            if key not in FIELD_KEYS:
                raise ValueError(f"unknown field {key!r}; the keys are {', '.join(FIELD_KEYS)}")
            left, top, right, bottom = _parse_numbers(repr(key), bounds, 4)
            if not (left < right <= width and top < bottom <= height):
                raise ValueError(
                    f"{key!r} must be [left, top, right, bottom] within a size of "
                    f"{width}x{height}, got {bounds}"
                )
            regions[key] = build_rectangle(left, top, right, bottom) / (width, height)
    return LayoutTemplate(regions, width > height)
