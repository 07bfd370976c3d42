"""Waitress and gunicorn with the real models, on 127.0.0.1."""

import base64
import json
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import pytest
from helpers import ROOT, start_process, start_service

from license_ocr.web.limits import MAX_BODY_BYTES
from license_ocr.web.server import main


def build_body(path):
    return json.dumps({"image": base64.b64encode(path.read_bytes()).decode()}).encode()


def start_request(address, body, content_length=None):
    connection = HTTPConnection(address.removeprefix("http://"), timeout=60)
    headers = {"Content-Type": "application/json", "Content-Length": content_length or len(body)}
    connection.request("POST", "/api/ocr", body, headers)
    return connection


def post_ocr(address, body, content_length=None):
    with closing(start_request(address, body, content_length)) as connection:
        response = connection.getresponse()
        return response.status, json.load(response)


def test_concurrent_clients_get_their_own_results_and_nothing_is_logged(samples):
    paths, too_large = list(samples) * 2, {"error": "the request is over the limit of 64 MB"}
    with start_service() as (process, address), ThreadPoolExecutor(len(paths)) as pool:
        assert address.startswith("http://127.0.0.1:")
        records = list(pool.map(lambda path: post_ocr(address, build_body(path))[1], paths))
        assert post_ocr(address, b" " * (MAX_BODY_BYTES + 1)) == (413, too_large)
        assert post_ocr(address, b"", content_length=10**10) == (413, too_large)
        process.terminate()
        assert process.stderr.read() == ""
    dates = [record["fields"]["established"]["text"] for record in records]
    assert dates == [samples[path]["established"] for path in paths]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGTERM")
def test_sigterm_lets_an_active_request_finish(sample):
    body = build_body(sample)
    with start_service() as (process, address):
        connection = start_request(address, body[:100], len(body))
        assert post_ocr(address, b"{}")[0] == 400
        process.send_signal(signal.SIGTERM)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.6)
        connection.send(body[100:])
        assert json.load(connection.getresponse())["is_license"]
        assert process.wait(10) == 0


def test_a_non_loopback_host_requires_a_token(monkeypatch, capsys):
    monkeypatch.delenv("LICENSE_OCR_TOKEN", raising=False)
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("socket was bound"))
    with pytest.raises(SystemExit):
        main(["--host", "0.0.0.0"])
    assert "LICENSE_OCR_TOKEN" in capsys.readouterr().err


@pytest.mark.skipif(os.name == "nt", reason="gunicorn requires POSIX")
def test_dockerfile_command_serves_requests(sample, tmp_path):
    command = json.loads((ROOT / "Dockerfile").read_text().splitlines()[-1].removeprefix("CMD "))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command[command.index("--bind") + 1] = f"fd://{listener.fileno()}"
        with start_process(
            sys.executable,
            "-m",
            *command,
            cwd=ROOT,
            pass_fds=[listener.fileno()],
            env=os.environ | {"HOME": str(tmp_path)},
        ):
            _, record = post_ocr(f"127.0.0.1:{listener.getsockname()[1]}", build_body(sample))
    assert record["is_license"]
