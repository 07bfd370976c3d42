"""The test client opens no socket: these hosts and addresses are only header values."""

import io

import pytest


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"headers": {"Origin": "https://other.example"}}, "other sites"),
        ({"headers": {"Origin": "http://localhost:9"}}, "other sites"),
        ({"headers": {"Origin": "null"}}, "other sites"),
        ({"headers": {"Sec-Fetch-Site": "cross-site"}}, "other sites"),
        ({"headers": {"Host": "other.example"}}, "only this machine"),
        ({"environ_overrides": {"REMOTE_ADDR": "192.0.2.1"}}, "only this machine"),
    ],
)
def test_cross_site_and_remote_requests_are_forbidden(client, options, message):
    response = client.post("/api/ocr", json={}, **options)
    assert response.status_code == 403 and message in response.json["error"]


@pytest.mark.parametrize(
    ("authorization", "status_code"),
    [("", 401), ("Bearer wrong", 401), ("Bearer sécret", 401), ("Bearer secret", 200)],
)
def test_bearer_token(create_client, authorization, status_code):
    headers = {"Host": "ocr.example", "Authorization": authorization}
    client = create_client(token="secret")
    response = client.post("/api/export", json={"format": "json", "records": []}, headers=headers)
    assert response.status_code == status_code


@pytest.mark.parametrize(("path", "status_code"), [("/upload", 200), ("/api/ocr", 401)])
def test_only_the_form_route_accepts_a_token_field(create_client, sample, path, status_code):
    form = {"file": (sample.open("rb"), "a.jpg"), "token": "secret"}
    assert create_client(token="secret").post(path, data=form).status_code == status_code


def test_index_page_asks_for_the_token_without_revealing_it(create_client):
    html = create_client(token="secret").get("/").text
    assert 'name="token"' in html and "secret" not in html


def test_withdrawing_a_correction_requires_the_token(create_client, tmp_path):
    client, path = create_client(token="secret", feedback=tmp_path), "/api/corrections/" + "0" * 16
    headers = {"Authorization": "Bearer secret"}
    assert client.delete(path).status_code == 401
    assert (
        client.delete(path, headers=headers | {"Sec-Fetch-Site": "cross-site"}).status_code == 403
    )
    assert client.delete(path, headers=headers).status_code == 204


def test_the_form_route_reports_a_wrong_token_in_chinese(create_client):
    form = {"file": (io.BytesIO(b"x"), "a.jpg"), "token": "wrong"}
    client = create_client(token="secret")
    response = client.post("/upload?language=zh", data=form, headers={"Accept": "text/html"})
    assert response.status_code == 401 and "访问令牌未填写或不正确" in response.text
