import numpy as np
import pytest
from helpers import build_frames

from crnn_tf.decoding import decode_greedy
from license_ocr.ocr.channels import GRAY
from license_ocr.ocr.general_recognition import GeneralLineRecognizer
from license_ocr.ocr.recognition import recognize_images

CLEAR_FRAMES = build_frames(*"广场")
WEAK_FRAMES = build_frames({"厂": 0.3}, {"场": 0.4})


class PolarityRecognizer:
    """Returns one result for a crop with a light background, and another for a dark one."""

    def __init__(self, light_background_frames, dark_background_frames):
        self.results, self.line_count = (dark_background_frames, light_background_frames), 0

    def recognize(self, view, polygons, channels):
        self.line_count += len(polygons)
        return [
            self.results[int(np.median(view.crop_line(polygon, 32, channel)) > 127)]
            for polygon, channel in zip(polygons, channels, strict=True)
        ]


def recognize_text(recognizer, background_level, is_polarity_clear=False, **options):
    image = np.full((32, 96, 3), background_level, np.uint8)
    rows, stroke_width = (slice(8, 24), 2) if is_polarity_clear else (slice(None), 3)
    image[rows, (np.arange(96) - 2) % 8 < stroke_width] = 255 - background_level
    options = {"rereads_stretched": False} | options
    (frames,) = recognize_images(GeneralLineRecognizer(recognizer, **options), [image], GRAY)
    return decode_greedy(frames).text


@pytest.mark.parametrize("background_level", [20, 235])
def test_clear_line_is_read_once_as_dark_text(background_level):
    recognizer = PolarityRecognizer(CLEAR_FRAMES, WEAK_FRAMES)
    assert recognize_text(recognizer, background_level, rereads_stretched=True) == "广场"
    assert recognizer.line_count == 1


@pytest.mark.parametrize("first_frames", [WEAK_FRAMES, build_frames()])
def test_weak_line_is_replaced_by_a_better_inverted_reading(first_frames):
    assert recognize_text(PolarityRecognizer(first_frames, CLEAR_FRAMES), 235) == "广场"


def test_weak_line_of_clear_polarity_is_read_once():
    recognizer = PolarityRecognizer(WEAK_FRAMES, CLEAR_FRAMES)
    assert recognize_text(recognizer, 20, is_polarity_clear=True) == "厂场"
    assert recognizer.line_count == 1


def test_weak_line_is_not_replaced_by_an_empty_reading():
    assert recognize_text(PolarityRecognizer(WEAK_FRAMES, build_frames()), 235) == "厂场"


class WidthRecognizer:
    """Misreads a line at its natural width only."""

    def recognize(self, view, polygons, channels):
        return [
            build_frames({"厂": 0.6, "广": 0.4}, "1")
            if view.crop_line(polygon, 32, channel).shape == (32, 96)
            else build_frames({"广": 0.8, "厂": 0.2}, "1")
            for polygon, channel in zip(polygons, channels, strict=True)
        ]


@pytest.mark.parametrize(("rereads_stretched", "expected"), [(True, "广1"), (False, "厂1")])
def test_weak_line_is_averaged_over_widths(rereads_stretched, expected):
    options = {"rereads_stretched": rereads_stretched, "word_model_weight": 0}
    assert recognize_text(WidthRecognizer(), 235, **options) == expected


def test_stretched_readings_use_the_better_polarity():
    recognizer = PolarityRecognizer(WEAK_FRAMES, build_frames({"店": 0.6}, {"铺": 0.6}))
    assert recognize_text(recognizer, 235, rereads_stretched=True) == "店铺"
    assert recognizer.line_count == 4


def test_polarity_normalization_can_be_disabled():
    recognizer = PolarityRecognizer(CLEAR_FRAMES, WEAK_FRAMES)
    assert recognize_text(recognizer, 20, normalizes_polarity=False) == "厂场"


def test_word_model_is_applied_unless_its_weight_is_zero():
    recognizer = PolarityRecognizer(build_frames("儿", {"重": 0.7, "童": 0.3}), WEAK_FRAMES)
    assert recognize_text(recognizer, 235) == "儿童"
    assert recognize_text(recognizer, 235, word_model_weight=0) == "儿重"
