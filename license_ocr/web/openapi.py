"""Build the OpenAPI document from the request and response models."""

from functools import cache
from typing import Any

from pydantic import TypeAdapter

from license_ocr.output.messages import LANGUAGES
from license_ocr.web import models, responses
from license_ocr.web.corrections import ID_PATTERN
from license_ocr.web.limits import MAX_BODY_BYTES

type JsonObject = dict[str, Any]

_MODELS = (
    models.OcrRequest,
    models.ValidationRequest,
    models.ExportRequest,
    models.CorrectionRequest,
    responses.OcrResponse,
    responses.ValidatedPage,
    responses.CorrectionResponse,
    responses.HealthResponse,
    responses.Error,
)
_REFERENCE_TEMPLATE = "#/components/schemas/{model}"
_ERROR_DESCRIPTIONS = {
    400: "The request is malformed",
    401: "The API token is missing or wrong",
    403: "A cross-site request, or a remote client of a service without a token",
    404: "The service runs without --feedback",
    413: f"The body is over {MAX_BODY_BYTES // 10**6} MB",
    415: "The body has an unsupported content type",
    422: "The content cannot be processed",
    503: "The queue is full; see Retry-After",
}
_POST_ERROR_CODES = (400, 401, 403, 413, 415, 503)
_HTML_CONTENT: JsonObject = {"text/html": {}}
_EXPORT_CONTENT: JsonObject = {
    "application/json": {},
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": {},
}
_FORM_CONTENT = {
    "multipart/form-data": {
        "schema": {
            "type": "object",
            "required": ["file"],
            "properties": {
                "file": {"type": "string", "contentMediaType": "application/octet-stream"},
                "expected": {"$ref": _REFERENCE_TEMPLATE.format(model="Expected")},
                "review_fields": {"$ref": _REFERENCE_TEMPLATE.format(model="ReviewFields")},
                "review_threshold": {"$ref": _REFERENCE_TEMPLATE.format(model="ReviewThreshold")},
            },
        },
        "encoding": {"expected": {"contentType": "application/json"}},
    }
}
_LANGUAGE_PARAMETER = {"name": "language", "in": "query", "schema": {"enum": list(LANGUAGES)}}
_PREVIEW_PARAMETER = {
    "name": "preview",
    "in": "query",
    "schema": {"type": "boolean"},
    "description": "Add a preview to each page.",
}
_CORRECTION_ID_PARAMETER = {
    "name": "correction_id",
    "in": "path",
    "required": True,
    "schema": {"type": "string", "pattern": f"^{ID_PATTERN.pattern}$"},
}


def _describe_json(model: type) -> JsonObject:
    return {
        "application/json": {"schema": {"$ref": _REFERENCE_TEMPLATE.format(model=model.__name__)}}
    }


def _describe_response(code: int, description: str, content: JsonObject) -> JsonObject:
    return {str(code): {"description": description, "content": content}}


def _describe_errors(*codes: int, extra_content: JsonObject | None = None) -> JsonObject:
    content = _describe_json(responses.Error) | (extra_content or {})
    return {
        str(code): {"description": _ERROR_DESCRIPTIONS[code], "content": content} for code in codes
    }


def _describe_get(summary: str, content: JsonObject) -> JsonObject:
    results = _describe_response(200, "OK", content) | _describe_errors(403)
    return {"get": {"summary": summary, "security": [], "responses": results}}


def _describe_post(
    summary: str, content: JsonObject, results: JsonObject, *parameters: JsonObject
) -> JsonObject:
    return {
        "post": {
            "summary": summary,
            "parameters": list(parameters),
            "requestBody": {"required": True, "content": content},
            "responses": _describe_errors(*_POST_ERROR_CODES) | results,
        }
    }


def _describe_paths() -> JsonObject:
    return {
        "/api/ocr": _describe_post(
            "Read an image, a PDF or the crop of one line",
            _describe_json(models.OcrRequest) | _FORM_CONTENT,
            _describe_response(200, "The pages", _describe_json(responses.OcrResponse))
            | _describe_errors(422),
            _PREVIEW_PARAMETER,
        ),
        "/api/validate": _describe_post(
            "Parse and check a page's edits, and update its status",
            _describe_json(models.ValidationRequest),
            _describe_response(200, "The record", _describe_json(responses.ValidatedPage)),
        ),
        "/api/export": _describe_post(
            "Validate the edits of records, and export them",
            _describe_json(models.ExportRequest),
            _describe_response(200, "The file", _EXPORT_CONTENT),
            _LANGUAGE_PARAMETER,
        ),
        "/api/corrections": _describe_post(
            "Store line crops and corrected text for training",
            _describe_json(models.CorrectionRequest),
            _describe_response(201, "Stored", _describe_json(responses.CorrectionResponse))
            | _describe_errors(404, 422),
        ),
        "/api/corrections/{correction_id}": {
            "delete": {
                "summary": "Withdraw a stored correction",
                "parameters": [_CORRECTION_ID_PARAMETER],
                "responses": {"204": {"description": "The correction is no longer stored"}}
                | _describe_errors(400, 401, 403, 404),
            }
        },
        "/upload": _describe_post(
            "Read files and return the results as HTML",
            _FORM_CONTENT,
            _describe_response(200, "The result page", _HTML_CONTENT)
            | _describe_response(
                422, "No file could be read; the page lists the causes", _HTML_CONTENT
            )
            # A client that prefers HTML receives errors as a page.
            | _describe_errors(*_POST_ERROR_CODES, extra_content=_HTML_CONTENT),
            _LANGUAGE_PARAMETER,
        ),
        "/healthz": _describe_get("Health check", _describe_json(responses.HealthResponse)),
        "/": _describe_get("The web page", _HTML_CONTENT),
        "/sample.jpg": _describe_get("A generated license", {"image/jpeg": {}}),
        "/openapi.json": _describe_get("This document", {"application/json": {}}),
    }


@cache
def build_openapi_document() -> JsonObject:
    """Return the service's OpenAPI 3.1 document. Callers must not modify it."""
    _, schemas = TypeAdapter.json_schemas(
        [(model, "validation", TypeAdapter(model)) for model in _MODELS],
        ref_template=_REFERENCE_TEMPLATE,
    )
    return {
        "openapi": "3.1.0",
        "info": {"title": "license-ocr", "version": "1"},
        "security": [{}, {"token": []}],
        "paths": _describe_paths(),
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": schemas["$defs"],
        },
    }
