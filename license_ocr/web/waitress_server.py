"""Run Waitress with JSON error responses and graceful shutdown."""

import json
import logging
import signal
import socket
import time
from typing import Any

from flask import Flask
from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.server import create_server
from waitress.task import ErrorTask

from license_ocr.web.limits import BODY_TOO_LARGE_MESSAGE, MAX_BODY_BYTES

# Threads that remain free for /healthz and 503 responses when the queue is full.
SPARE_THREAD_COUNT = 8
MIN_CONNECTION_LIMIT = 400
# A client that is disconnected mid-upload never receives the 413, so Waitress accepts bodies up
# to this size and the application rejects them.
MAX_BUFFERED_BODY_BYTES = 4 * MAX_BODY_BYTES
SHUTDOWN_TIMEOUT_SECONDS = 120
_POLL_SECONDS = 0.2
_SHUTDOWN_POLL_SECONDS = 0.05


class _JsonErrorTask(ErrorTask):
    def execute(self) -> None:
        error = self.request.error
        message = BODY_TOO_LARGE_MESSAGE if error.code == 413 else error.reason.lower()
        body = json.dumps({"error": message}).encode()
        self.status = f"{error.code} {error.reason}"
        self.response_headers.append(("Content-Type", "application/json"))
        self.set_close_on_finish()
        self.content_length = len(body)
        self.write(body)


class _JsonErrorChannel(HTTPChannel):
    error_task_class = _JsonErrorTask


def _has_active_requests(server: Any) -> bool:
    return any(
        channel.requests or channel.request or channel.total_outbufs_len
        for channel in list(server.active_channels.values())
    )


def serve_app(app: Flask, listener: socket.socket, max_request_count: int) -> None:
    """Serve until SIGTERM or SIGINT, then let active requests finish. A second signal stops at once.

    Args:
        app: The application.
        listener: A listening socket.
        max_request_count: The number of running and waiting requests that `app` admits.
    """
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    socket_map: dict[int, Any] = {}
    server = create_server(
        app,
        socket_map,
        sockets=[listener],
        threads=max_request_count + SPARE_THREAD_COUNT,
        max_request_body_size=MAX_BUFFERED_BODY_BYTES,
        connection_limit=max(MIN_CONNECTION_LIMIT, 2 * max_request_count),
        # Keep reading the socket during a request, which is how Waitress detects a disconnect.
        channel_request_lookahead=1,
        ident="license-ocr",
    )
    server.channel_class = _JsonErrorChannel
    signal_times: list[float] = []
    for signal_number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(signal_number, lambda *_: signal_times.append(time.monotonic()))
    while not signal_times:
        wasyncore.loop(_POLL_SECONDS, map=socket_map, count=1)

    wasyncore.dispatcher.close(server)  # Closes only the listening socket.
    deadline = signal_times[0] + SHUTDOWN_TIMEOUT_SECONDS
    # Receive pending data from the connections that were accepted just before the signal.
    wasyncore.loop(_SHUTDOWN_POLL_SECONDS, map=socket_map, count=2)
    while _has_active_requests(server) and len(signal_times) == 1 and time.monotonic() < deadline:
        wasyncore.loop(_SHUTDOWN_POLL_SECONDS, map=socket_map, count=1)
    server.task_dispatcher.shutdown(timeout=1)
