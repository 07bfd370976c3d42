import base64
import re

import jsonschema
import pytest
from flask.testing import FlaskClient

from license_ocr.web.app import create_app
from license_ocr.web.openapi import build_openapi_document


class ValidatingClient(FlaskClient):
    """Validates every response, and every accepted JSON request, against the OpenAPI document."""

    def open(self, path, **options):
        response = super().open(path, **options)
        request, document = response.request, build_openapi_document()
        if request.path.startswith("/static/"):
            return response
        template = re.sub("(?<=^/api/corrections/).+", "{correction_id}", request.path)
        operation = document["paths"][template][request.method.lower()]
        if not (content := operation["responses"][str(response.status_code)].get("content")):
            assert not response.data
            return response
        checks = [(content[response.mimetype], response.get_json(silent=True))]
        if response.status_code < 300 and "json" in options:
            checks.append(
                (operation["requestBody"]["content"]["application/json"], options["json"])
            )
        for media_type, instance in checks:
            schema = media_type.get("schema", {}) | {"components": document["components"]}
            jsonschema.Draft202012Validator(schema).validate(instance)
        return response


@pytest.fixture(scope="session")
def create_client(reader):
    """A factory of test clients, which takes the arguments of `create_app`."""

    def create_validating_client(reader=reader, **options):
        app = create_app(reader, **options)
        app.test_client_class = ValidatingClient
        return app.test_client()

    return create_validating_client


@pytest.fixture(scope="module")
def client(create_client):
    return create_client()


@pytest.fixture(scope="session")
def ocr_body(sample):
    return {"image": base64.b64encode(sample.read_bytes()).decode()}
