"""Disconnects, stalled uploads and fairness under Waitress and gunicorn, on 127.0.0.1.

The servers import this module and run `create_test_app`, which has one CPU slot.
"""

import base64
import json
import os
import socket
import sys
import time
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from unittest import mock

import pytest
from helpers import ROOT, start_process, wait_until

from license_ocr import Page
from license_ocr.web import app, waitress_server

LONG_PAGE_COUNT = 500
SECONDS_PER_PAGE = 0.05
QUEUE_SIZE = 1


class FakeReader:
    """Parses the upload as a page count, and logs the number of pages that it has read."""

    def __init__(self, log_directory):
        self.log_directory = Path(log_directory)

    def iter_pages(self, content, **options):
        page_count, read_count = int(content), 0
        (self.log_directory / f"{page_count}.started").touch()
        try:
            for read_count in range(1, page_count + 1):
                time.sleep(SECONDS_PER_PAGE)
                yield Page(None, read_count, False, None, None, 0, [], {}, {}, []), None
        finally:
            (self.log_directory / f"{page_count}.stopped-at-{read_count}").touch()


def create_test_app():
    with mock.patch.object(os, "process_cpu_count", return_value=1):
        return app.create_app(FakeReader(os.environ["LOG_DIRECTORY"]), queue=QUEUE_SIZE)


@pytest.fixture(params=["waitress", "gunicorn"])
def port(request, tmp_path):
    if os.name == "nt":
        pytest.skip("passing a listening socket to a child process requires POSIX")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        descriptor = listener.fileno()
        arguments = [__file__, descriptor]
        if request.param == "gunicorn":
            factory = f"{Path(__file__).stem}:create_test_app()"
            arguments = ["-m", "gunicorn", "--threads", 8, "--bind", f"fd://{descriptor}", factory]
        search_path = os.pathsep.join(map(str, (ROOT, ROOT / "tests", Path(__file__).parent)))
        environment = {
            "HOME": str(tmp_path),
            "LOG_DIRECTORY": str(tmp_path),
            "PYTHONPATH": search_path,
        }
        with start_process(
            sys.executable, *arguments, pass_fds=[descriptor], env=os.environ | environment
        ):
            yield listener.getsockname()[1]


@contextmanager
def send_request(port, page_count, sent_byte_count=None):
    body = json.dumps({"image": base64.b64encode(b"%d" % page_count).decode()}).encode()
    headers = {"Content-Type": "application/json", "Content-Length": str(len(body))}
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("POST", "/api/ocr", body[:sent_byte_count], headers)
        yield connection


def read_page_numbers(port, page_count):
    with send_request(port, page_count) as connection:
        record = json.load(connection.getresponse())
    return [page["page"] for page in (record, *record["more_pages"])]


def test_a_long_document_shares_its_slot_and_stops_on_disconnect(port, tmp_path):
    def find_stop_markers():
        return list(tmp_path.glob(f"{LONG_PAGE_COUNT}.stopped-at-*"))

    with send_request(port, LONG_PAGE_COUNT):
        wait_until((tmp_path / f"{LONG_PAGE_COUNT}.started").exists)
        assert read_page_numbers(port, 1) == [1]
        assert not find_stop_markers()
    (marker,) = wait_until(find_stop_markers)
    assert int(marker.name.rpartition("-")[2]) < LONG_PAGE_COUNT
    assert read_page_numbers(port, 3) == [1, 2, 3]


def test_stalled_uploads_hold_no_slot_and_no_queue_entry(port):
    with ExitStack() as stack:
        for _ in range(QUEUE_SIZE + 2):
            stack.enter_context(send_request(port, 1, sent_byte_count=5))
        assert [read_page_numbers(port, 1) for _ in range(2)] == [[1], [1]]


if __name__ == "__main__":
    waitress_server.serve_app(
        create_test_app(), socket.socket(fileno=int(sys.argv[1])), 1 + QUEUE_SIZE
    )
