import mimetypes

import pytest

from license_ocr.web.limits import MAX_BODY_BYTES


@pytest.mark.parametrize(
    ("name", "expected"), [("app.js", "text/javascript"), ("style.css", "text/css")]
)
def test_static_content_type_ignores_the_system_registry(create_client, name, expected):
    mimetypes.add_type("text/plain", "." + name.partition(".")[2])
    with create_client().get(f"/static/{name}") as response:
        assert response.mimetype == expected


def test_an_oversized_body_is_refused(client):
    environ = {"CONTENT_LENGTH": str(MAX_BODY_BYTES + 1)}
    response = client.post("/api/ocr", json={}, environ_overrides=environ)
    assert response.status_code == 413 and "64 MB" in response.json["error"]


def test_an_internal_error_leaks_no_text_and_releases_its_slot(create_client, ocr_body, caplog):
    class FailingReader:
        def iter_pages(self, content, **options):
            raise KeyError("王建国")

    app = create_client(FailingReader()).application
    app.test_client_class = None
    response = app.test_client().post("/api/ocr", json=ocr_body)
    assert (response.status_code, response.json) == (500, {"error": "an internal error: KeyError"})
    assert "KeyError" in caplog.text and "王建国" not in caplog.text
    assert app.extensions["license_ocr"].scheduler.request_count == 0
