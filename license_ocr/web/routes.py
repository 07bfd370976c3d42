"""The view functions. openapi.py describes their interface."""

import io
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any

from flask import Blueprint, Response, current_app, jsonify, render_template, request, send_file
from werkzeug.exceptions import BadRequest, NotFound

from license_ocr.output.messages import LANGUAGES
from license_ocr.schema.fields import FIELD_KEYS
from license_ocr.validation.status import DEFAULT_POLICY
from license_ocr.web.connection import is_client_disconnected
from license_ocr.web.correction_checks import CorrectionError
from license_ocr.web.corrections import delete_correction, save_correction
from license_ocr.web.export import export_records, validate_record
from license_ocr.web.limits import MAX_BODY_BYTES, MAX_TEXT_LENGTH
from license_ocr.web.messages import get_page_messages
from license_ocr.web.models import CorrectionRequest, ExportRequest, ValidationRequest
from license_ocr.web.openapi import build_openapi_document
from license_ocr.web.parsing import parse_json_body, parse_uploads
from license_ocr.web.service import Service

# The key of the `Service` in `Flask.extensions`.
EXTENSION_NAME = "license_ocr"
UPLOAD_PATH = "/upload"
_SAMPLE_PATH = Path(__file__).parents[1] / "data/sample.jpg"

blueprint = Blueprint("routes", __name__)


def get_service() -> Service:
    """Return the current application's service."""
    return current_app.extensions[EXTENSION_NAME]


def render_page(template_name: str, **context: Any) -> str:
    """Render a template in the language of the current request."""
    language = _get_language()
    messages = get_page_messages(language)
    return render_template(template_name, language=language, messages=messages, **context)


def _get_language() -> str:
    if (language := request.args.get("language")) in LANGUAGES:
        return language
    return request.accept_languages.best_match(LANGUAGES, "en")


def _get_feedback_directory() -> Path:
    if (directory := get_service().feedback_directory) is None:
        raise NotFound("the service was started without --feedback")
    return directory


def _acquire_slot() -> AbstractContextManager[Callable[[], None]]:
    # Receive the body first, so that a stalled upload holds neither a slot nor a queue entry.
    request.get_data(parse_form_data=True)
    return get_service().scheduler.acquire_slot(partial(is_client_disconnected, request.environ))


@blueprint.get("/")
def get_index_page() -> str:
    service = get_service()
    config = {
        "requiresToken": bool(service.token),
        "acceptsCorrections": service.feedback_directory is not None,
        "maxBodyBytes": MAX_BODY_BYTES,
        "maxTextLength": MAX_TEXT_LENGTH,
        "fieldKeys": FIELD_KEYS,
        "reviewFields": [key for key in FIELD_KEYS if DEFAULT_POLICY.counts_field(key)],
        "messages": {language: get_page_messages(language) for language in LANGUAGES},
    }
    return render_page("index.html", page_config=config)


@blueprint.get("/healthz")
def get_health() -> Response:
    return jsonify(status="ok")


@blueprint.get("/openapi.json")
def get_openapi_document() -> Response:
    return jsonify(build_openapi_document())


@blueprint.get("/sample.jpg")
def get_sample_image() -> Response:
    return send_file(_SAMPLE_PATH)


@blueprint.post("/api/ocr")
def post_ocr() -> tuple[Response, int]:
    include_previews = request.args.get("preview") in ("1", "true")
    with _acquire_slot() as yield_slot:
        uploads, options = parse_uploads(request)
        if len(uploads) > 1:
            raise BadRequest(f"send one file in each request, got {len(uploads)}")
        first_page, *more_pages = get_service().read_uploads(
            uploads, options, yield_slot, include_previews
        )
    if "error" in first_page:
        return jsonify(error=first_page["error"], error_zh=first_page["error_zh"]), 422
    return jsonify(first_page | {"more_pages": more_pages}), 200


@blueprint.post(UPLOAD_PATH)
def post_upload() -> tuple[str, int]:
    with _acquire_slot() as yield_slot:
        uploads, options = parse_uploads(request)
        records = get_service().read_uploads(uploads, options, yield_slot, include_previews=True)
    status_code = 422 if all("error" in record for record in records) else 200
    return render_page("result.html", records=records), status_code


@blueprint.post("/api/validate")
def post_validation() -> Response:
    with _acquire_slot():
        content = validate_record(parse_json_body(request, ValidationRequest))
    return Response(content, mimetype="application/json")


@blueprint.post("/api/export")
def post_export() -> Response:
    with _acquire_slot():
        body = parse_json_body(request, ExportRequest)
        content = export_records(body, _get_language())
    return send_file(
        io.BytesIO(content), as_attachment=True, download_name=f"licenses.{body.format}"
    )


@blueprint.post("/api/corrections")
def post_correction() -> tuple[Response, int]:
    directory = _get_feedback_directory()
    with _acquire_slot():
        body = parse_json_body(request, CorrectionRequest)
        images, texts = [line.image for line in body.lines], [line.text for line in body.lines]
        try:
            correction = save_correction(directory, images, texts, body.text)
        except CorrectionError as error:
            return jsonify(error=str(error), error_zh=error.chinese), 422
    return jsonify(saved=correction.line_count, id=correction.id), 201


@blueprint.delete("/api/corrections/<correction_id>")
def withdraw_correction(correction_id: str) -> tuple[str, int]:
    try:
        delete_correction(_get_feedback_directory(), correction_id)
    except ValueError as error:
        raise BadRequest(str(error)) from error
    return "", 204
