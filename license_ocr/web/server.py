"""Serve the web page and the REST API. The API token is read from LICENSE_OCR_TOKEN."""

import argparse
import os
import socket
import sys
from collections.abc import Sequence
from pathlib import Path

from license_ocr import ModelError, Reader
from license_ocr.web.limits import DEFAULT_QUEUE_SIZE
from ocr_core.runners import get_usable_core_count


def _create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="license-ocr-serve", description=__doc__)
    parser.add_argument(
        "--host", default="127.0.0.1", help="a non-loopback address requires a token"
    )
    parser.add_argument(
        "--port", type=int, default=8000, help="default: %(default)s; 0 selects a free port"
    )
    parser.add_argument(
        "--feedback", type=Path, metavar="DIR", help="store users' corrections as training data"
    )
    parser.add_argument(
        "--queue",
        type=int,
        default=DEFAULT_QUEUE_SIZE,
        metavar="N",
        help="requests that may wait for a core; default: %(default)s",
    )
    parser.add_argument("--detector", type=Path, metavar="PATH")
    parser.add_argument("--recognizer", type=Path, metavar="PATH")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    parser = _create_parser()
    args = parser.parse_args(argv)
    try:
        from license_ocr.web.app import create_app
        from license_ocr.web.guards import is_loopback
        from license_ocr.web.waitress_server import serve_app
    except ModuleNotFoundError as error:
        parser.exit(2, f'{parser.prog}: {error.name} is not installed: pip install ".[serve]"\n')
    if not is_loopback(args.host) and not os.environ.get("LICENSE_OCR_TOKEN", "").strip():
        parser.error(f"--host {args.host} is not loopback: set an API token in LICENSE_OCR_TOKEN")
    queue_size, is_ipv6 = max(args.queue, 0), ":" in args.host
    try:
        reader = Reader(args.detector, args.recognizer, threads=1)
        app = create_app(reader, feedback=args.feedback, queue=queue_size)
        listener = socket.create_server(
            (args.host, args.port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET
        )
    except (ModelError, OSError, OverflowError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")
    host = f"[{args.host}]" if is_ipv6 else args.host
    print(f"Listening on http://{host}:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
    serve_app(app, listener, get_usable_core_count() + queue_size)


if __name__ == "__main__":
    main()
