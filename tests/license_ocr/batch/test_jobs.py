import hashlib

import numpy as np
from helpers import encode_image
from PIL import Image

from license_ocr import Reader
from license_ocr.batch.jobs import Job, JobOptions, run_job


def test_a_damaged_last_page_adds_an_error_after_the_good_pages(sample, samples):
    image = Image.open(sample).convert("L")
    content = encode_image(image, "TIFF", save_all=True, append_images=[image])
    result = run_job(JobOptions(include_drawings=True), Job("a.tif", content[:-100_000]))
    page_record, error_record = result.records
    assert page_record["fields"]["established"]["text"] == samples[sample]["established"]
    assert error_record == {
        "file": "a.tif",
        "error": "page 2 could not be read: the image is cut off or damaged",
    }
    assert (len(result.crops), list(result.drawings), result.content_digest) == (2, [1], None)


def test_a_result_has_the_digest_of_its_input():
    content = encode_image(np.full((64, 64), 255, np.uint8))
    result = run_job(JobOptions(), Job("blank.png", content))
    assert result.content_digest == hashlib.sha256(content).hexdigest()


def test_an_unexpected_exception_becomes_an_error_record(monkeypatch):
    monkeypatch.setattr(Reader, "iter_pages", lambda *arguments, **options: 1 / 0)
    (record,) = run_job(JobOptions(), Job("a.jpg", b"content")).records
    assert record["error"] == "an internal error: ZeroDivisionError: division by zero"
