"""Parse request bodies. A malformed body raises an HTTP error that names the cause."""

import json
from typing import Any, NamedTuple

from flask import Request
from pydantic import BaseModel, ValidationError
from werkzeug.exceptions import BadRequest, UnsupportedMediaType

from license_ocr.web.models import ERROR_TAG, PAGE_TAG, OcrRequest, ReadOptions

# A location may contain keys chosen by the client.
MAX_LOCATION_LENGTH = 200


class Upload(NamedTuple):
    """An uploaded file. A base64 upload has no name."""

    name: str | None
    content: bytes


def _format_validation_error(error: ValidationError) -> str:
    """Return the location and message of the first error, without the input value."""
    details = error.errors(include_input=False, include_url=False)[0]
    if not details["loc"]:
        return "the body must be a JSON object"
    parts = [str(part) for part in details["loc"] if part not in (PAGE_TAG, ERROR_TAG, "[key]")]
    location = ".".join(parts)[:MAX_LOCATION_LENGTH]
    return f'"{location}": {details["msg"].removeprefix("Value error, ")}'


def _load_json(name: str, document: str | bytes) -> Any:
    try:
        return json.loads(document)
    except (ValueError, RecursionError) as error:
        raise BadRequest(f"{name} is not valid JSON: {error}") from error


def _validate_model[Model: BaseModel](model: type[Model], value: object) -> Model:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        raise BadRequest(_format_validation_error(error)) from error


def parse_json_body[Model: BaseModel](request: Request, model: type[Model]) -> Model:
    """Return the body of `request`, validated as `model`.

    Raises:
        UnsupportedMediaType: The content type is not JSON.
        BadRequest: The body is not JSON, or does not match `model`.
    """
    if not request.is_json:
        raise UnsupportedMediaType(
            f"expected Content-Type: application/json, got {request.mimetype!r}"
        )
    return _validate_model(model, _load_json("the body", request.get_data()))


def _parse_form_options(request: Request) -> ReadOptions:
    options: dict[str, Any] = {
        name: ",".join(request.form.getlist(name))
        for name in ReadOptions.model_fields
        if name in request.form
    }
    # `curl -F expected=@FILE` and a Blob in a FormData send a file part.
    if "expected" in request.files:
        options["expected"] = _load_json('"expected"', request.files["expected"].read())
    elif "expected" in options:
        # Werkzeug replaces invalid bytes, which would silently turn into a mismatch.
        if "\N{REPLACEMENT CHARACTER}" in options["expected"]:
            raise BadRequest('"expected" is not valid UTF-8')
        options["expected"] = _load_json('"expected"', options["expected"])
    return _validate_model(ReadOptions, options)


def parse_uploads(request: Request) -> tuple[list[Upload], ReadOptions]:
    """Return the files and the options of a multipart form or of an `OcrRequest`.

    Raises:
        UnsupportedMediaType: The body is neither a multipart form nor JSON.
        BadRequest: The body contains no file, or an option is invalid or is in the URL.
    """
    for name in ReadOptions.model_fields:
        if name in request.args:
            raise BadRequest(f'send "{name}" in the body, not in the URL')
    if request.mimetype != "multipart/form-data":
        body = parse_json_body(request, OcrRequest)
        return [Upload(None, body.image)], body
    if not (files := request.files.getlist("file") + request.files.getlist("image")):
        raise BadRequest('the form has no file in the field "file"')
    return [Upload(file.filename, file.read()) for file in files], _parse_form_options(request)
