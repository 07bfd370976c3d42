"""The public result types and their JSON record."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from license_ocr.schema.status import PageStatus, compute_expired, compute_status

# Four [x, y] corners in the input's pixels, clockwise from the top left of the text.
Box = list[list[int]]
Value = str | dict[str, Any] | None
# The result of `Page.to_dict`, or {"file", "error"} for a file that could not be read.
PageRecord = dict[str, Any]

# The width of the value area beside a label, in label widths.
_VALUE_AREA_LABEL_WIDTHS = 3


@dataclass
class Line:
    """A line of recognized text, with its mean character probability and its box."""

    text: str
    confidence: float
    box: Box


@dataclass
class Field:
    """One field of a license.

    Attributes:
        text: The text as printed, or None if it is unreadable.
        value: The typed value, or None if `text` cannot be parsed.
        confidence: The calibrated probability that `text` is correct.
        review: A person should check the field.
        box: The box around the value, or around the label if `text` is None.
        reason: Why `review` is set: the value of an `Issue`.
        alternatives: Other candidates for `text`, most probable first.
        lines: The printed lines of the value. The JSON record omits them.
    """

    text: str | None
    value: Value
    confidence: float
    review: bool
    box: Box
    reason: str | None = None
    alternatives: list[str] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list, repr=False)

    @property
    def review_box(self) -> Box:
        """The region to show for review: `box`, plus the value area if `text` is None."""
        if self.text is not None:
            return self.box
        top_left, top_right, bottom_right, bottom_left = self.box
        dx, dy = (
            _VALUE_AREA_LABEL_WIDTHS * (end - start)
            for start, end in zip(top_left, top_right, strict=True)
        )
        return [top_left, *([x + dx, y + dy] for x, y in (top_right, bottom_right)), bottom_left]

    def to_dict(self) -> dict[str, Any]:
        """Return the field's JSON object. It has `reason` and `alternatives` only under review."""
        keys = ["text", "value", "confidence", "review", "box"]
        if self.review:
            keys += ["reason", "alternatives"]
        return {key: getattr(self, key) for key in keys}


@dataclass
class Page:
    """The result for one page.

    Attributes:
        file: The source's path, or None if the source is not a path.
        page: The 1-based page number.
        is_license: The page is a business license. Otherwise `fields` is empty.
        title: The license's title, if recognized.
        copy: "original", "duplicate" or "electronic" for a license.
        rotation: The clockwise rotation that makes the input upright: 0, 90, 180 or 270 degrees.
        warnings: Values of `PageWarning`.
        models: The names of the detector and the recognizer.
        fields: The printed fields by key.
        lines: All text, in reading order.
        qr_code: The text in a license's QR code, or None if none was decoded.
        has_seal: The authority's seal was found. None unless the page is a license.
        has_emblem: The national emblem was found. None unless the page is a license.
        verification: The `Verdict` on each expected field, or None if nothing was expected.
        review_fields: The fields whose flags count towards `status`, or None for the default.
            The JSON record omits it.
    """

    file: str | None
    page: int
    is_license: bool
    title: str | None
    copy: str | None
    rotation: int
    warnings: list[str]
    models: dict[str, str]
    fields: dict[str, Field]
    lines: list[Line]
    qr_code: str | None = None
    has_seal: bool | None = None
    has_emblem: bool | None = None
    verification: dict[str, str] | None = None
    review_fields: tuple[str, ...] | None = field(default=None, repr=False)

    @property
    def status(self) -> str:
        """The decision: "ok", "review" or "not_license"."""
        return self.to_dict()["status"]

    @property
    def expired(self) -> bool | None:
        """Whether the term ended before today, or None if that is unknown."""
        return self.to_dict()["expired"]

    @property
    def text(self) -> str:
        """The text of `lines`, joined by newlines."""
        return "\n".join(line.text for line in self.lines)

    def to_dict(self) -> PageRecord:
        """Return the page's JSON record."""
        record: PageRecord = {
            "file": self.file,
            "page": self.page,
            "is_license": self.is_license,
            "status": None,
            "expired": None,
            "title": self.title,
            "copy": self.copy,
            "rotation": self.rotation,
            "warnings": self.warnings,
            "qr_code": self.qr_code,
            "has_seal": self.has_seal,
            "has_emblem": self.has_emblem,
            **({} if self.verification is None else {"verification": self.verification}),
            "models": self.models,
            "fields": {key: value.to_dict() for key, value in self.fields.items()},
            "lines": [asdict(line) for line in self.lines],
        }
        status = compute_status(record, self.review_fields)
        return record | {"status": status.value, "expired": compute_expired(record)}


def get_page_status(record: Mapping[str, Any]) -> PageStatus:
    """Return the status of a `PageRecord`. A record from version 0.1 has none, so it is computed."""
    if "error" in record:
        return PageStatus.FAILED
    return PageStatus(record["status"]) if "status" in record else compute_status(record)
