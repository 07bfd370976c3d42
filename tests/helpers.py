import io
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

from crnn_tf.charset import load_default_charset, normalize_text
from crnn_tf.decoding import Frames
from evaluate.metrics import normalize_field_text
from license_ocr.schema.fields import KEY_FIELDS

ROOT = Path(__file__).parents[1]
INFER = [sys.executable, str(ROOT / "infer.py")]


def build_frames(*slots):
    """Evenly spaced characters: a string with probability 1, or a dict of each candidate's probability."""
    charset = load_default_charset()
    slots = [{slot: 1.0} if isinstance(slot, str) else slot for slot in slots]
    characters, probabilities = np.zeros((len(slots), 4), int), np.zeros((len(slots), 4))
    for row, slot in enumerate(slots):
        characters[row, : len(slot)] = [charset.index(character) for character in slot]
        probabilities[row, : len(slot)] = list(slot.values())
    index = np.arange(len(slots)) * 5 + 2
    return Frames(charset, len(slots) * 5, index, np.ones(len(slots)), characters, probabilities)


def get_key_fields(fields):
    """Comparable texts, from a page's fields or from true ones."""
    texts = {key: getattr(value, "text", value) or "" for key, value in fields.items()}
    return {
        key: normalize_field_text(key, normalize_text(text))
        for key, text in texts.items()
        if key in KEY_FIELDS
    }


def encode_image(image, image_format="PNG", **options):
    content = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(
        content, image_format, **options
    )
    return content.getvalue()


def run_infer(*arguments, **options):
    return subprocess.run(
        [*INFER, *map(str, arguments)], capture_output=True, timeout=120, **options
    )


def wait_until(condition, timeout_seconds=60):
    deadline = time.monotonic() + timeout_seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
    return result


@contextmanager
def start_process(*command, **options):
    if os.name != "nt":  # a shell's background job ignores Ctrl-C, and its children would too
        options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(15)
            finally:
                process.kill()


@contextmanager
def start_service(*arguments, **options):
    """license-ocr-serve on a free port of 127.0.0.1: its process and its address."""
    command = (sys.executable, "-m", "license_ocr.web.server", "--port", "0", *arguments)
    with start_process(*command, stderr=subprocess.PIPE, text=True, cwd=ROOT, **options) as process:
        yield process, process.stderr.readline().split()[-1]
