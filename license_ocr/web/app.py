"""The WSGI application factory: gunicorn "license_ocr.web.app:create_app()"."""

import mimetypes
import os
from pathlib import Path

from flask import Flask, Response, current_app, jsonify, request
from werkzeug.exceptions import HTTPException, InternalServerError

from license_ocr import Reader
from license_ocr.web import guards, routes
from license_ocr.web.limits import BODY_TOO_LARGE_MESSAGE, DEFAULT_QUEUE_SIZE, MAX_BODY_BYTES
from license_ocr.web.messages import get_http_message
from license_ocr.web.scheduler import Scheduler
from license_ocr.web.service import Service
from ocr_core.allocator import configure_malloc
from ocr_core.runners import get_usable_core_count

_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def _authorize_request() -> None:
    token = routes.get_service().token
    if not token:
        guards.check_loopback(request)
    guards.check_origin(request)
    if token and request.method not in guards.SAFE_METHODS:
        guards.check_token(request, token, allow_form_field=request.path == routes.UPLOAD_PATH)


def _add_security_headers(response: Response) -> Response:
    response.headers.update(_SECURITY_HEADERS)
    return response


def _handle_http_error(error: HTTPException) -> Response:
    message = BODY_TOO_LARGE_MESSAGE if error.code == 413 else error.description
    if request.path == routes.UPLOAD_PATH and request.accept_mimetypes.best == "text/html":
        record = {"error": message, "error_zh": get_http_message(error.code or 500, "zh")}
        response = Response(routes.render_page("result.html", records=[record]))
    else:
        response = jsonify(error=message)
    response.status_code = error.code or 500
    response.headers.extend(
        (name, value) for name, value in error.get_headers() if name != "Content-Type"
    )
    if error.code == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _handle_unexpected_error(error: Exception) -> Response:
    # An exception's message may contain recognized text, so only its type is logged.
    current_app.logger.error("%s in %s", type(error).__name__, request.endpoint)
    return _handle_http_error(InternalServerError(f"an internal error: {type(error).__name__}"))


def create_app(
    reader: Reader | None = None,
    token: str | None = None,
    feedback: Path | str | None = None,
    queue: int = DEFAULT_QUEUE_SIZE,
) -> Flask:
    """Create the application, with one CPU slot per usable core.

    Args:
        reader: Shared by all requests. Defaults to the bundled models, on one thread.
        token: The API token. Defaults to LICENSE_OCR_TOKEN.
        feedback: The directory for corrections. Defaults to LICENSE_OCR_FEEDBACK.
        queue: The number of requests that may wait for a slot.

    Raises:
        OSError: The `feedback` directory cannot be created.
    """
    token = (token or os.environ.get("LICENSE_OCR_TOKEN", "")).strip()
    feedback = feedback or os.environ.get("LICENSE_OCR_FEEDBACK")
    feedback_directory = Path(feedback) if feedback else None
    if feedback_directory:
        feedback_directory.mkdir(0o700, parents=True, exist_ok=True)
    # The Windows registry may map these suffixes to text/plain, which browsers refuse to load.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    configure_malloc()

    app = Flask(__name__)
    app.config.update(MAX_CONTENT_LENGTH=MAX_BODY_BYTES, MAX_FORM_MEMORY_SIZE=MAX_BODY_BYTES)
    app.json.ensure_ascii = app.json.sort_keys = False  # type: ignore[attr-defined]
    app.extensions[routes.EXTENSION_NAME] = Service(
        reader or Reader(threads=1),
        Scheduler(get_usable_core_count(), queue),
        token,
        feedback_directory,
    )
    app.before_request(_authorize_request)
    app.after_request(_add_security_headers)
    app.register_error_handler(HTTPException, _handle_http_error)
    app.register_error_handler(Exception, _handle_unexpected_error)
    app.register_blueprint(routes.blueprint)
    return app
