import re

import jsonschema


def test_document_lists_every_route(client):
    routes = {
        (rule.rule.replace("<", "{").replace(">", "}"), method.lower())
        for rule in client.application.url_map.iter_rules()
        if rule.endpoint != "static"
        for method in rule.methods - {"HEAD", "OPTIONS"}
    }
    paths = client.get("/openapi.json").json["paths"]
    assert routes == {(path, method) for path, methods in paths.items() for method in methods}
    assert {client.get(path).status_code for path, method in routes if method == "get"} == {200}


def test_schemas_are_valid_and_pages_are_closed(client):
    schemas = client.get("/openapi.json").json["components"]["schemas"]
    for schema in schemas.values():
        jsonschema.Draft202012Validator.check_schema(schema)
    # A new record key must fail the response validation until it is documented.
    assert not schemas["Page"]["additionalProperties"]
    assert not schemas["OcrResponse"]["additionalProperties"]


def test_every_reference_resolves(client):
    response = client.get("/openapi.json")
    names = set(re.findall(r'"#/components/schemas/([^"]+)"', response.text))
    assert "Expected" in names and names <= response.json["components"]["schemas"].keys()
