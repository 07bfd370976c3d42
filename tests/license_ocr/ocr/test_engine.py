from dataclasses import replace
from random import Random

import cv2
import numpy as np
import pytest
from helpers import build_frames

from license_ocr import Reader
from license_ocr.ocr.channels import GRAY, RED, Channel
from license_ocr.ocr.images import PageImage, load_image
from license_ocr.ocr.skew import SkewModel
from license_ocr.ocr.views import View


def test_banded_detection_equals_a_single_pass(reader, sample):
    detector, image = reader.detector, cv2.resize(load_image(sample), (1600, 2400))
    expected = detector.runner(image[None])[0][0]
    assert detector.predict_grid(image, 1).reshape(expected.shape) == pytest.approx(
        expected, abs=0.05
    )


def test_thread_count_does_not_change_the_result(sample):
    assert Reader(threads=1).read(sample) == Reader(threads=2).read(sample)


def test_engine_uses_the_given_recognizer_and_channel(reader, sample):
    class ConstantRecognizer:
        def recognize(self, view, polygons, channels):
            return [build_frames("甲" if channel is GRAY else "乙") for channel in channels]

    engine = replace(reader.engine, recognizer=ConstantRecognizer(), channel=GRAY)
    ocr = engine.run_ocr(View.from_image(PageImage(load_image(sample))))
    assert {span.text for span in ocr.spans} == {"甲"}


def test_red_text_is_read_only_in_another_channel(reader, fonts):
    mask = np.pad(fonts.sample_style(Random(0), "song").render_text("市场监督管理局")[0], 4)
    view = View.from_image(PageImage(np.dstack([np.full_like(mask, 255), 255 - mask, 255 - mask])))
    texts = [
        reader.engine.recognize_spans(view, [view.bounds], SkewModel(), channel)[0].text
        for channel in (RED, Channel(lambda image: image[..., 1].copy()))
    ]
    assert texts == ["", "市场监督管理局"]
