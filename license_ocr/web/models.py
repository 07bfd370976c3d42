"""The JSON request bodies. pydantic validates them and derives their OpenAPI schemas.

Records are TypedDicts, so a validated record is a plain dict that the output writers accept.
Docstrings become schema descriptions.
"""

from functools import partial
from typing import Annotated, Any, Literal, NotRequired, Required, TypedDict

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Discriminator,
    FailFast,
    Field,
    PlainValidator,
    StrictBool,
    Tag,
    WithJsonSchema,
    with_config,
)

from license_ocr.ocr.images import MAX_PAGES
from license_ocr.output.messages import COPY_TYPES
from license_ocr.schema.fields import FIELD_KEYS
from license_ocr.schema.issues import PageWarning
from license_ocr.schema.status import Verdict
from license_ocr.validation.expected import parse_expected
from license_ocr.validation.status import ReviewPolicy
from license_ocr.web.decoding import decode_base64, decode_crop
from license_ocr.web.limits import MAX_CORRECTION_LINE_COUNT, MAX_TEXT_LENGTH

# Union tags, which pydantic inserts into error locations.
PAGE_TAG, ERROR_TAG = "[page]", "[error]"

type FieldName = Literal[*FIELD_KEYS]  # type: ignore[valid-type]
type CopyType = Literal[*COPY_TYPES]  # type: ignore[valid-type]
Text = Annotated[str, Field(max_length=MAX_TEXT_LENGTH)]
_BASE64_SCHEMA = {"type": "string", "contentEncoding": "base64"}
Base64File = Annotated[
    bytes,
    PlainValidator(decode_base64),
    WithJsonSchema({"type": "string", "description": "Base64, or a data URL."}),
]
PngCrop = Annotated[
    bytes,
    PlainValidator(partial(decode_crop, "PNG")),
    WithJsonSchema(_BASE64_SCHEMA | {"contentMediaType": "image/png"}),
]
JpegCrop = Annotated[
    bytes,
    PlainValidator(partial(decode_crop, "JPEG")),
    WithJsonSchema(_BASE64_SCHEMA | {"contentMediaType": "image/jpeg"}),
]


@with_config(extra="allow")
class EditedField(TypedDict, total=False):
    """A field. If it is `edited`, or its `text` no longer agrees with `value`, it is validated.

    An unedited field requires `review`, and if that is true, `reason` and `alternatives`.
    """

    text: Text | None
    value: Any
    confidence: Any
    review: StrictBool
    box: Any
    reason: Text | None
    alternatives: Annotated[list[Text], FailFast()]
    edited: StrictBool
    confirmed: StrictBool


def _check_review_keys(field: EditedField) -> EditedField:
    if field.get("edited"):
        return field
    if "review" not in field:
        raise ValueError('"review" is required unless "edited" is true')
    if field["review"] and (field.get("reason") is None or "alternatives" not in field):
        raise ValueError('"reason" and "alternatives" are required when "review" is true')
    return field


@with_config(extra="allow")
class EditedLine(TypedDict):
    """A line of a page. The workbook shows its text unless the page is a license."""

    text: Text


class PreviewCrops(TypedDict):
    """The part of a preview that the workbook uses."""

    crops: Annotated[dict[FieldName, JpegCrop], FailFast()]


@with_config(extra="allow", use_enum_values=True)
class EditedPage(TypedDict, total=False):
    """A page from /api/ocr, possibly edited. Keys without a type are passed through."""

    file: Text | None
    page: Required[Annotated[int, Field(ge=1, le=MAX_PAGES)]]
    is_license: Required[StrictBool]
    title: Text | None
    copy: CopyType | None
    rotation: Any
    warnings: Required[Annotated[list[PageWarning], FailFast()]]
    models: Any
    fields: Required[
        Annotated[
            dict[FieldName, Annotated[EditedField, AfterValidator(_check_review_keys)]], FailFast()
        ]
    ]
    lines: Annotated[list[EditedLine], FailFast()]
    qr_code: Text | None
    has_seal: StrictBool | None
    has_emblem: StrictBool | None
    verification: Annotated[dict[FieldName, Verdict], FailFast()] | None
    preview: PreviewCrops | None
    more_pages: EditedRecords


class FileError(TypedDict):
    """A file, or some of its pages, that could not be read."""

    file: NotRequired[Text | None]
    error: Text


def _get_record_tag(record: object) -> str:
    return ERROR_TAG if isinstance(record, dict) and "error" in record else PAGE_TAG


type EditedRecords = Annotated[
    list[
        Annotated[
            Annotated[EditedPage, Tag(PAGE_TAG)] | Annotated[FileError, Tag(ERROR_TAG)],
            Discriminator(_get_record_tag),
        ]
    ],
    FailFast(),
]


def _reject_error_record(record: EditedPage) -> EditedPage:
    if _get_record_tag(record) == ERROR_TAG:
        raise ValueError('expected a page, got a record with "error"')
    return record


def _check_expected(expected: dict[str, Any]) -> dict[str, Any]:
    parse_expected(expected)
    return expected


def _split_review_fields(value: object) -> object:
    return ReviewPolicy.create(value).fields if isinstance(value, str) else value


type Expected = Annotated[
    dict[FieldName, Annotated[Any, WithJsonSchema({"type": ["string", "number", "null"]})]],
    FailFast(),
    AfterValidator(_check_expected),
    Field(description="The values to verify, by field key. Null values are ignored."),
]
type ReviewFields = Annotated[
    list[FieldName],
    FailFast(),
    BeforeValidator(_split_review_fields, json_schema_input_type=list[FieldName] | str),
    Field(description="The fields whose flags count towards `status`: a list, or comma-separated."),
]
type ReviewThreshold = Annotated[
    float, Field(ge=0, le=1, description="A field with a lower confidence is flagged.")
]


class StatusOptions(BaseModel):
    """The options that decide a record's `verification` and `status`."""

    expected: Expected | None = None
    review_fields: ReviewFields | None = None


class ReadOptions(StatusOptions):
    """The keyword arguments of `Reader.read` that a request can set."""

    review_threshold: ReviewThreshold | None = None


class OcrRequest(ReadOptions):
    """An image or a PDF."""

    image: Base64File


class ValidationRequest(StatusOptions):
    """One edited page. Without `expected`, the verdict on an edited field becomes `uncertain`."""

    record: Annotated[EditedPage, AfterValidator(_reject_error_record)]


class ExportRequest(StatusOptions):
    """Records to export. Each record's `more_pages` are exported after it."""

    format: Literal["json", "xlsx"]
    records: EditedRecords


class CorrectionLine(BaseModel):
    """An element of a preview's `line_crops`: the recognized text and its crop."""

    text: Text
    image: PngCrop


class CorrectionRequest(BaseModel):
    """A field's lines and the corrected text of the whole field."""

    lines: Annotated[
        list[CorrectionLine], Field(min_length=1, max_length=MAX_CORRECTION_LINE_COUNT), FailFast()
    ]
    text: Text
