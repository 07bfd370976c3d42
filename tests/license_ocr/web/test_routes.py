import base64
import io
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from html import unescape
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import encode_image, wait_until
from PIL import Image

from license_ocr import Field, Page
from license_ocr.ocr.images import PageImage
from license_ocr.schema.issues import Issue, PageWarning
from license_ocr.web.limits import FULL_SIZE_PREVIEW_COUNT
from ocr_core.runners import get_usable_core_count

BOX = [[0, 0], [40, 0], [40, 10], [0, 10]]


def build_form(content, name="a"):
    return {"file": (io.BytesIO(content), name)}


def build_page(fields, warnings=()):
    models = {"detector": "fake", "recognizer": "fake"}
    return Page(None, 1, True, None, None, 0, list(warnings), models, fields, [])


def build_fake_reader(*pages, image_size=(50, 20)):
    page_image = PageImage(np.full((*image_size[::-1], 3), 255, np.uint8))
    return SimpleNamespace(
        iter_pages=lambda content, **options: ((page, page_image) for page in pages)
    )


def test_every_encoding_returns_the_readers_record(client, reader, sample, ocr_body):
    content = sample.read_bytes()
    (page,) = reader.read(content)
    expected = page.to_dict() | {"text": page.text, "more_pages": []}
    for image in (
        ocr_body["image"],
        "data:image/jpeg;base64," + ocr_body["image"],
        base64.encodebytes(content).decode(),
        base64.urlsafe_b64encode(content).decode().rstrip("="),
    ):
        assert client.post("/api/ocr", json={"image": image}).json == expected
    response = client.post("/api/ocr", data=build_form(content, "执照.jpg"))
    assert response.json == expected | {"file": "执照.jpg"}


def test_later_pages_are_in_more_pages(client, sample):
    blank_page = Image.new("RGB", (99, 99), "white")
    content = encode_image(Image.open(sample), "PDF", save_all=True, append_images=[blank_page])
    record = client.post("/api/ocr", data=build_form(content)).json
    assert record["is_license"]
    assert [(page["page"], page["is_license"]) for page in record["more_pages"]] == [(2, False)]


def test_a_damaged_page_adds_an_error_record_after_the_good_pages(client, samples, sample):
    image = Image.open(sample)
    content = encode_image(image, "TIFF", save_all=True, append_images=[image])[:-100_000]
    record = client.post("/api/ocr", data=build_form(content, "a.tif")).json
    assert record["fields"]["credit_code"]["text"] == samples[sample]["credit_code"]
    (error_record,) = record["more_pages"]
    assert error_record["file"] == "a.tif" and "page 2" in error_record["error"]
    response = client.post("/upload", data=build_form(content))
    assert response.status_code == 200
    assert samples[sample]["credit_code"] in response.text and "page 2" in response.text


@pytest.mark.parametrize(
    ("options", "status_code", "message"),
    [
        ({"json": {}}, 400, '"image": Field required'),
        ({"json": [1]}, 400, "JSON object"),
        ({"json": {"image": 1}}, 400, "base64 string"),
        ({"json": {"image": "é!"}}, 400, "base64"),
        ({"json": {"image": "http://license.invalid/a.jpg"}}, 400, "no URL"),
        ({"json": {"image": ""}}, 422, "empty"),
        ({"json": {"image": "aGVsbG8="}}, 422, "not an image"),
        ({"data": "[" * 100_000, "content_type": "application/json"}, 400, "JSON"),
        ({"data": '{"image": "",}', "content_type": "application/json"}, 400, "line 1 column 13"),
        ({"data": '"执照"'.encode("gbk"), "content_type": "application/json"}, 400, "utf-8"),
        ({"data": "x", "content_type": "text/plain"}, 415, "application/json"),
        ({"data": {"other": (io.BytesIO(b"x"), "x")}}, 400, '"file"'),
        ({"data": {"file": [(io.BytesIO(b"x"), name) for name in "ab"]}}, 400, "one file"),
    ],
)
def test_a_bad_request_names_its_cause(client, options, status_code, message):
    response = client.post("/api/ocr", **options)
    assert response.status_code == status_code and message in response.json["error"]


def test_a_full_queue_returns_503(create_client, ocr_body):
    entered, released = [], threading.Event()

    def read_when_released(content, **options):
        entered.append(content)
        released.wait(30)
        yield build_page({}), None

    app = create_client(SimpleNamespace(iter_pages=read_when_released), queue=0).application

    def post_image():
        return app.test_client().post("/api/ocr", json=ocr_body)

    with ThreadPoolExecutor(get_usable_core_count()) as pool:
        futures = [pool.submit(post_image) for _ in range(get_usable_core_count())]
        wait_until(lambda: len(entered) == get_usable_core_count())
        refused = post_image()
        released.set()
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
    assert {future.result().status_code for future in futures} == {200}


@pytest.fixture(scope="module")
def expected_values(samples, sample):
    return {"credit_code": samples[sample]["credit_code"], "established": "1901-2-3", "name": None}


@pytest.mark.parametrize("encoding", ["json", "form field", "form file"])
def test_expected_values_are_verified(client, sample, ocr_body, expected_values, encoding):
    document = json.dumps(expected_values)
    part = (io.BytesIO(document.encode("utf-8-sig")), "e.json") if "file" in encoding else document
    options = (
        {"json": ocr_body | {"expected": expected_values}}
        if encoding == "json"
        else {"data": build_form(sample.read_bytes()) | {"expected": part}}
    )
    record = client.post("/api/ocr", **options).json
    assert record["verification"] == {"credit_code": "match", "established": "mismatch"}
    assert record["status"] == "review"


def test_review_options_decide_the_status(client, make_page):
    content = encode_image(make_page(established="2019年13月16日").image, "JPEG", quality=95)
    body = {"image": base64.b64encode(content).decode(), "review_threshold": 0}
    for review_fields, expected in ((["credit_code"], "ok"), ("name, established", "review")):
        record = client.post("/api/ocr", json=body | {"review_fields": review_fields}).json
        assert record["status"] == expected
    form = build_form(content) | {"review_fields": ["name", "address"], "review_threshold": "1"}
    record = client.post("/api/ocr", data=form).json
    assert record["status"] == "review" and record["fields"]["address"]["review"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"expected": {"nmae": "甲"}}, "expected.nmae"),
        ({"expected": {"name": ["甲"]}}, "expected name must be a string"),
        ({"expected": {"established": "05/06/2015"}}, "expected established"),
        ({"expected": ["name"]}, '"expected"'),
        ({"review_fields": "name,nmae"}, "'nmae'"),
        ({"review_threshold": 96}, '"review_threshold"'),
    ],
)
def test_an_invalid_option_is_named(client, options, message):
    form = {
        key: item if isinstance(item, str) else json.dumps(item) for key, item in options.items()
    }
    for response in (
        client.post("/api/ocr", json={"image": ""} | options),
        client.post("/api/ocr", data=build_form(b"") | form),
    ):
        assert response.status_code == 400 and message in response.json["error"]


@pytest.mark.parametrize(
    ("query", "expected", "message"),
    [
        ("", b"name=x", "not valid JSON"),
        ("", '{"name": "执照"}'.encode("gbk"), "not valid UTF-8"),
        ("?review_fields=name", b"{}", "not in the URL"),
    ],
)
def test_an_option_that_would_be_misread_is_refused(client, query, expected, message):
    body = (
        b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\nx\r\n'
        b'--b\r\nContent-Disposition: form-data; name="expected"\r\n\r\n%b\r\n--b--\r\n' % expected
    )
    content_type = "multipart/form-data; boundary=b"
    response = client.post(f"/api/ocr{query}", data=body, content_type=content_type)
    assert response.status_code == 400 and message in response.json["error"]


def test_every_page_of_a_long_file_has_a_preview(create_client):
    pages = [build_page({})] * (FULL_SIZE_PREVIEW_COUNT + 1)
    client = create_client(build_fake_reader(*pages, image_size=(16_000, 8)))
    record = client.post("/api/ocr?preview=1", data=build_form(b"x")).json
    widths = [page["preview"]["width"] for page in (record, *record["more_pages"])]
    assert widths == [16_000] * FULL_SIZE_PREVIEW_COUNT + [9600]


def test_upload_page_shows_fields_and_errors_and_escapes_names(client, samples, sample):
    files = [(sample.open("rb"), "<script>.jpg"), (io.BytesIO(), "empty.jpg")]
    html = client.post(
        "/upload", data={"file": files}, headers={"Accept-Language": "zh-CN,zh"}
    ).text
    assert samples[sample]["credit_code"] in html and "成立日期" in html
    assert "文件为空" in html and "empty<" not in html
    assert "<script" not in html and "&lt;script&gt;.jpg" in html


@pytest.mark.parametrize(("language", "attribute"), [("en", "value"), ("zh", "chinese")])
def test_upload_page_shows_every_reason_and_warning(create_client, language, attribute):
    pages = [
        build_page({"name": Field("甲", "甲", 0.5, True, BOX, issue.value)}, PageWarning)
        for issue in Issue
    ]
    client = create_client(build_fake_reader(*pages))
    html = unescape(client.post(f"/upload?language={language}", data=build_form(b"x")).text)
    assert [issue for issue in Issue if f">{getattr(issue, attribute)}<" not in html] == []
    assert html.count('<p class="warning">') == len(Issue) * len(PageWarning)
    assert '<p class="warning"></p>' not in html
