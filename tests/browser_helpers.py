"""A service with scripted results for the browser tests, and operations on its page."""

import json
import threading
from contextlib import contextmanager
from dataclasses import replace

from werkzeug.serving import make_server

from license_ocr import DamagedPagesError, Field
from license_ocr.schema.fields import FIELD_SPECS
from license_ocr.schema.issues import Issue
from license_ocr.web.app import create_app
from license_ocr.web.routes import EXTENSION_NAME

DESKTOP = {"viewport": {"width": 1400, "height": 900}}
PHONE = {"viewport": {"width": 375, "height": 720}, "is_mobile": True, "has_touch": True}


class ScriptedReader:
    """Reads images with `reader`, and answers a file from `build_script` without OCR.

    Scripted pages are copies of the page `template_image` without flags or warnings, so that the
    tests do not depend on which fields the models flag.

    Attributes:
        is_unblocked: Scripted files wait for this event.
    """

    def __init__(self, reader, template_image):
        self._reader = reader
        page, self._page_image = next(reader.iter_pages(template_image))
        fields = {key: replace(field, review=False) for key, field in page.fields.items()}
        fields = {key: field for key, field in fields.items() if field.text}
        self.template = replace(page, fields=fields, warnings=[])
        self.is_unblocked = threading.Event()
        self.is_unblocked.set()

    def iter_pages(self, content, **options):
        if not content.startswith(b"["):
            yield from self._reader.iter_pages(content, **options)
            return
        assert self.is_unblocked.wait(30)
        for number, changes in enumerate(json.loads(content), 1):
            if changes == "damaged":
                raise DamagedPagesError(
                    f"page {number} could not be read: the PDF is damaged", [number]
                )
            yield self._build_page(number, **changes), self._page_image

    def _build_page(self, number, flagged=(), missing=(), **attributes):
        fields = {key: field for key, field in self.template.fields.items() if key not in missing}
        for key, texts in dict(flagged).items():
            box, lines = fields[key].box, fields[key].lines
            if texts:
                value, reason = FIELD_SPECS[key].parse_value(texts[0]), Issue.LOW_CONFIDENCE.value
                lines = [replace(lines[0], text=texts[0])]
                fields[key] = Field(texts[0], value, 0.5, True, box, reason, texts[1:], lines)
            else:
                fields[key] = Field(None, None, 0.0, True, box, Issue.UNREADABLE.value)
        return replace(self.template, **{"page": number, "fields": fields} | attributes)


class BrowserService:
    """The application on a free port of 127.0.0.1, in this process."""

    def __init__(self, reader, feedback_directory):
        self.reader, self.feedback_directory = reader, feedback_directory
        self._app = create_app(reader, feedback=feedback_directory)
        self._server = make_server("127.0.0.1", 0, self._app, threaded=True)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    @contextmanager
    def serve(self):
        thread = threading.Thread(target=self._server.serve_forever)
        thread.start()
        try:
            yield self
        finally:
            self._server.shutdown()
            thread.join()

    def set_token(self, token):
        """Change the token as a restart would, while the pages stay open."""
        extensions = self._app.extensions
        extensions[EXTENSION_NAME] = replace(extensions[EXTENSION_NAME], token=token)

    def load_labels(self):
        """Return the text of each stored correction line."""
        paths = self.feedback_directory.glob("*/rec_gt.txt")
        lines = [line for path in paths for line in path.read_text("utf-8").splitlines()]
        return [line.partition("\t")[2] for line in lines]


def build_file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def build_script(name, *pages):
    """Return a file for `ScriptedReader`.

    Each of `pages` is "damaged", or a dict of `Page` attributes, `missing` (field keys) and
    `flagged` (by key, the text followed by its alternatives; no text if it is unreadable).
    """
    return build_file(name, json.dumps(pages or [{}]).encode())


def get_editor(page, key):
    return page.locator(".field", has=page.locator(f"#field-{key}"))


def get_button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def download_export(page, export_format):
    with page.expect_download() as download:
        page.click(f"#export-{export_format}")
    return download.value.path()


def export_json(page):
    return json.loads(download_export(page, "json").read_bytes())


def is_unload_blocked(page):
    return not page.evaluate("dispatchEvent(new Event('beforeunload', {cancelable: true}))")


def get_stored_kinds(page):
    """Return the kinds of the values that the page holds in sessionStorage."""
    keys = page.evaluate("Object.keys(sessionStorage)")
    return {key.split(":")[1] for key in keys if key.startswith("license-ocr")}


def fill_storage(page):
    """Exhaust the quota of sessionStorage with values that the page cannot evict."""
    page.evaluate("""() => {
        for (let size = 1 << 22; size; ) {
            try {
                sessionStorage.setItem(crypto.randomUUID(), 'x'.repeat(size));
            } catch {
                size >>= 1;
            }
        }
    }""")
