"""The JSON response bodies, from which pydantic derives the OpenAPI response schemas.

Docstrings become schema descriptions. The API tests validate every response against them.
"""

from typing import Annotated, Literal, NotRequired, TypedDict

from pydantic import Field, with_config

from license_ocr.schema.issues import PageWarning
from license_ocr.schema.status import Verdict
from license_ocr.web.models import CopyType, EditedPage, FieldName

type Box = Annotated[
    list[Annotated[list[int], Field(min_length=2, max_length=2)]],
    Field(
        min_length=4,
        max_length=4,
        description="Four x, y corners, clockwise from the text's top left.",
    ),
]
Probability = Annotated[float, Field(ge=0, le=1)]
Base64Image = Annotated[str, Field(json_schema_extra={"contentEncoding": "base64"})]
type Status = Literal["ok", "review", "not_license"]
Expired = Annotated[
    bool | None,
    Field(description="The term ended before today. Null if it is absent or flagged."),
]
_forbid_extra_keys = with_config(extra="forbid")


@_forbid_extra_keys
class Term(TypedDict):
    """A period, with ISO dates."""

    start: str | None
    end: str | None
    indefinite: bool


@_forbid_extra_keys
class Amount(TypedDict):
    """A decimal amount in whole currency units."""

    amount: str
    currency: str


@_forbid_extra_keys
class PageField(TypedDict):
    """A field. `reason` and `alternatives` are present if `review` is true."""

    text: str | None
    value: str | Term | Amount | None
    confidence: Probability
    review: bool
    box: Box
    reason: NotRequired[str]
    alternatives: NotRequired[list[str]]


@_forbid_extra_keys
class Line(TypedDict):
    """A line of recognized text."""

    text: str
    confidence: Probability
    box: Box


@_forbid_extra_keys
class ModelNames(TypedDict):
    """The models that read the page."""

    detector: str
    recognizer: str


@_forbid_extra_keys
class LineCrop(TypedDict):
    """A line and its PNG crop, for /api/corrections."""

    text: str
    image: Base64Image


@_forbid_extra_keys
class Preview(TypedDict):
    """The upright page as a JPEG, boxes in its pixels, and JPEG crops of the fields to review."""

    image: Base64Image
    width: int
    height: int
    boxes: dict[str, Box]
    line_boxes: list[Box]
    crops: dict[str, Base64Image]
    line_crops: Annotated[
        dict[str, list[LineCrop]],
        Field(description="By field key, or by line index if the page is not a license."),
    ]


@_forbid_extra_keys
class Page(TypedDict):
    """A page's record. `verification` requires `expected`, and `preview` requires ?preview=1."""

    file: str | None
    page: int
    is_license: bool
    title: str | None
    copy: CopyType | None
    rotation: Annotated[
        Literal[0, 90, 180, 270],
        Field(description="The clockwise rotation that makes the image upright."),
    ]
    warnings: list[PageWarning]
    models: ModelNames
    fields: dict[FieldName, PageField]
    lines: list[Line]
    text: Annotated[str, Field(description="The lines, joined by newlines.")]
    status: Status
    expired: Expired
    qr_code: Annotated[str | None, Field(description="The QR code's content, as text.")]
    has_seal: bool | None
    has_emblem: bool | None
    verification: NotRequired[dict[FieldName, Verdict]]
    preview: NotRequired[Preview]


class Error(TypedDict):
    """The cause of a failed request. A 422 response also has it in Chinese."""

    error: str
    error_zh: NotRequired[str]


class DamagedPages(Error):
    """The pages of a file that could not be decoded."""

    file: str | None


class OcrResponse(Page):
    """The first decodable page. `more_pages` has the others, then an error if any is damaged."""

    more_pages: list[Page | DamagedPages]


class ValidatedPage(EditedPage):
    """The request's record, with its edited fields parsed and checked.

    An edited field has `edited` true and `confidence` null. An added one has `box` null.
    """

    status: Status
    expired: Expired


class CorrectionResponse(TypedDict):
    """The number of lines that were stored, and the identifier that withdraws them."""

    saved: int
    id: str


class HealthResponse(TypedDict):
    """The service is running."""

    status: Literal["ok"]
