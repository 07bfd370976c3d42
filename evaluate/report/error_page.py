"""A self-contained HTML page that lists the incorrect fields with their crops."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from html import escape
from pathlib import Path

import numpy as np

from license_ocr import Field
from license_ocr.ocr.images import PageImage, load_image
from license_ocr.output.visualization import encode_box_crop
from ocr_core.samples import Array, build_rectangle

_HEADER = """<!doctype html><meta charset="utf-8"><title>Errors</title>
<style>body{font:15px sans-serif}td,th{padding:6px;border-bottom:1px solid #ccc;text-align:left}
img{max-width:640px}td:nth-child(3){max-width:40em}</style>
<table><tr><th>File<th>Field<th>Expected, then predicted<th>Review reason<th>Crop"""


@dataclass(frozen=True)
class FieldMismatch:
    """A field whose prediction differs from the ground truth."""

    path: Path
    key: str
    # None if the field is not printed.
    expected: str | None
    # None if the field was not found.
    prediction: Field | None
    expected_polygons: list[Array]


def _format_row(mismatch: FieldMismatch, image: Array) -> str:
    prediction = mismatch.prediction
    if prediction:
        box = np.array(prediction.box)
    elif mismatch.expected_polygons:
        points = np.vstack(mismatch.expected_polygons)
        box = build_rectangle(*points.min(0), *points.max(0))
    else:
        box = build_rectangle(0, 0, image.shape[1], len(image))
    crop = base64.b64encode(encode_box_crop(PageImage(image), box.tolist())).decode()
    predicted_text = (prediction.text or "(unreadable)") if prediction else "(not found)"
    cells = (
        escape(mismatch.path.name),
        mismatch.key,
        f"{escape(mismatch.expected or '(not printed)')}<br>{escape(predicted_text)}",
        escape(prediction.reason or "not flagged") if prediction else "",
        f'<img alt="" src="data:image/jpeg;base64,{crop}">',
    )
    return "<tr>" + "".join(f"<td>{cell}" for cell in cells)


def write_error_page(mismatches: Sequence[FieldMismatch], path: Path) -> None:
    """Write one table row per mismatch to the HTML file `path`."""
    load_cached_image = lru_cache(1)(load_image)
    rows = [_format_row(mismatch, load_cached_image(mismatch.path)) for mismatch in mismatches]
    path.write_text("\n".join([_HEADER, *rows, "</table>"]), "utf-8")
