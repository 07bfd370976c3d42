import copy
import io
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

MINIMAL_RECORD = {"page": 1, "is_license": True, "warnings": [], "fields": {}}
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=4) | st.just("\ud800"),
    lambda children: (
        st.lists(children, max_size=2)
        | st.dictionaries(
            st.sampled_from(
                ["text", "review", "edited", "name", "term", "crops", "error", "\ud800"]
            ),
            children,
            max_size=3,
        )
    ),
    max_leaves=6,
)


def post_export(client, export_format, *records):
    return client.post("/api/export", json={"format": export_format, "records": list(records)})


def export_rows(client, *records):
    content = post_export(client, "xlsx", *records).data
    return list(openpyxl.load_workbook(io.BytesIO(content)).active.iter_rows(min_row=2))


@pytest.fixture(scope="module")
def ocr_response(client, ocr_body):
    return client.post("/api/ocr?preview=1", json=ocr_body).json


def test_an_unedited_record_round_trips(client, ocr_response):
    (exported,) = post_export(client, "json", ocr_response).json
    expected = ocr_response | {"file": ""}
    for key in ("more_pages", "preview"):
        del expected[key]
    assert exported == expected


def test_edits_are_parsed_again_and_formulas_stay_text(client, ocr_response):
    record = copy.deepcopy(ocr_response)
    record["fields"]["established"]["text"] = "2001年2月3日"
    record["fields"]["name"]["text"] = "=1+1"
    (exported,) = post_export(client, "json", record).json
    assert exported["fields"]["established"]["value"] == "2001-02-03"
    (row,) = export_rows(client, record)
    assert ("=1+1", "s") in [(cell.value, cell.data_type) for cell in row]


@pytest.mark.parametrize("marker", [{}, {"edited": True}])
@pytest.mark.parametrize(
    ("key", "text", "value", "reason"),
    [
        ("established", "20150518", "2015-05-18", None),
        ("registered_capital", "500万RMB", {"amount": "5000000", "currency": "CNY"}, None),
        ("established", "2015年02月30日", None, "not a date"),
        ("credit_code", "9137", "9137", "the check characters do not match"),
    ],
)
def test_validation_and_export_check_an_edit(
    client, ocr_response, marker, key, text, value, reason
):
    field = ocr_response["fields"][key] | {"text": text} | marker
    record = MINIMAL_RECORD | {"file": "a.jpg", "fields": {key: field}}
    validated = client.post("/api/validate", json={"record": record}).json
    field = validated["fields"][key]
    assert (field["value"], field.get("reason"), field["review"]) == (value, reason, bool(reason))
    assert field["edited"] and field["confidence"] is None
    assert validated["status"] == ("review" if reason else "ok")
    assert post_export(client, "json", record, validated).json == [validated] * 2
    assert export_rows(client, record)[0][2].value == validated["status"]


def test_fields_are_added_and_removed(client):
    fields = {
        "name": {"text": None, "edited": True},
        "term": {"text": "至2001-2-3", "edited": True},
    }
    record = client.post("/api/validate", json={"record": MINIMAL_RECORD | {"fields": fields}}).json
    assert list(record["fields"]) == ["term"] and record["expired"] is True


def test_review_fields_apply_to_validation_and_export(client):
    record = MINIMAL_RECORD | {"fields": {"credit_code": {"text": "9137", "edited": True}}}
    options = {"review_fields": ["name"]}
    assert client.post("/api/validate", json={"record": record} | options).json["status"] == "ok"
    body = {"format": "json", "records": [record]} | options
    assert client.post("/api/export", json=body).json[0]["status"] == "ok"


@pytest.mark.parametrize(
    ("options", "verdict"),
    [({}, "uncertain"), ({"expected": {"established": "2015-5-18"}}, "match")],
)
def test_an_edit_invalidates_its_verdict(client, options, verdict):
    record = MINIMAL_RECORD | {
        "fields": {"established": {"text": "20150518", "edited": True}},
        "verification": {"established": "mismatch"},
    }
    response = client.post("/api/validate", json={"record": record} | options)
    assert response.json["verification"] == {"established": verdict}
    body = {"format": "json", "records": [response.json]} | options
    assert client.post("/api/export", json=body).json == [response.json | {"file": ""}]


def test_the_chinese_workbook_translates_file_errors(client):
    body = {"format": "xlsx", "records": [{"file": "a.jpg", "error": "the file is empty"}]}
    content = client.post("/api/export?language=zh", json=body).data
    assert "文件为空" in list(openpyxl.load_workbook(io.BytesIO(content)).active.values)[1]


def test_more_pages_are_exported_in_order(client):
    fields = {"established": {"text": "2001年2月3日", "review": False}}
    more_pages = [
        MINIMAL_RECORD | {"page": 2},
        MINIMAL_RECORD | {"page": 3, "fields": fields},
        {"file": "a.pdf", "error": "page 4 is damaged"},
    ]
    records = (MINIMAL_RECORD | {"more_pages": more_pages}, MINIMAL_RECORD)
    exported = post_export(client, "json", *records).json
    assert [record.get("page") for record in exported] == [1, 2, 3, None, 1]
    assert exported[2]["fields"]["established"]["value"] == "2001-02-03"
    assert exported[3] == more_pages[2]
    assert [row[1].value for row in export_rows(client, *records)] == [1, 2, 3, None, 1]


@pytest.mark.parametrize(
    ("changes", "location"),
    [
        ({"page": 0}, "page"),
        ({"is_license": "yes"}, "is_license"),
        ({"warnings": ["name"]}, "warnings.0"),
        ({"copy": "other"}, "copy"),
        ({"fields": {"nmae": {"review": False}}}, "fields.nmae"),
        ({"fields": {"name": {"review": True, "text": "王建国"}}}, "fields.name"),
        ({"fields": {"name": {"review": False, "text": "王建国" * 4000}}}, "fields.name.text"),
        ({"preview": {"crops": {"name": "aGVsbG8="}}}, "preview.crops.name"),
        ({"more_pages": [{"error": None}]}, "more_pages.0.error"),
    ],
)
def test_an_invalid_record_is_located_without_quoting_its_text(client, changes, location):
    response = post_export(client, "json", MINIMAL_RECORD | changes)
    assert response.status_code == 400
    assert response.json["error"].startswith(f'"records.0.{location}": ')
    assert "王建国" not in response.json["error"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_body_saved_by_windows_tools_is_accepted(client, encoding):
    record = MINIMAL_RECORD | {"file": "执照.jpg", "page": 1.0}
    body = json.dumps({"format": "json", "records": [record]}, ensure_ascii=False).encode(encoding)
    assert client.post("/api/export", data=body, content_type="application/json").json == [
        record | {"status": "ok", "expired": None}
    ]


@given(
    st.sampled_from(
        [
            *MINIMAL_RECORD,
            "file",
            "copy",
            "title",
            "preview",
            "error",
            "more_pages",
            "qr_code",
            "has_seal",
            "verification",
            "status",
            "expired",
            "\ud800",
        ]
    ),
    JSON_VALUES,
    st.sampled_from(["json", "xlsx"]),
)
def test_arbitrary_json_causes_no_server_error(client, key, value, export_format):
    body = {"format": export_format, "records": [MINIMAL_RECORD | {key: value}]}
    body["record"] = body["records"][0]
    for path in ("/api/export", "/api/validate"):
        response = client.post(path, data=json.dumps(body), content_type="application/json")
        assert response.status_code in (200, 400)


def test_workbook_has_the_edited_lines_of_another_document(client):
    lines = [{"text": "=A1"}, {"text": ""}, {"text": "人民广场", "edited": True}]
    record = MINIMAL_RECORD | {"is_license": False, "lines": lines}
    assert "=A1\n人民广场" in [cell.value for cell in export_rows(client, record)[0]]
    assert post_export(client, "xlsx", record | {"lines": [{"text": 1}]}).status_code == 400
