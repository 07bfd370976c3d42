"""Recognition of general text: in either polarity, at several widths, and with the word model."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import cv2

from crnn_tf.confusion_network import build_confusion_network, encode_network
from crnn_tf.consensus import average_readings
from crnn_tf.decoding import Frames, decode_greedy
from license_ocr.ocr.channels import Channel
from license_ocr.ocr.polarity import estimate_light_text_logit, make_text_dark
from license_ocr.ocr.recognition import LineRecognizer
from license_ocr.ocr.views import View
from license_ocr.ocr.word_model import DEFAULT_WEIGHT, apply_word_model
from license_ocr.ocr.word_table import load_word_table
from ocr_core.samples import Array

# A line is also read inverted if its mean confidence and the magnitude of its polarity's logit are
# both below these.
_MAX_INVERSION_CONFIDENCE, _MAX_INVERSION_LOGIT = 0.9, 6.0
_POLARITY_CROP_HEIGHT_PX = 32
# A line whose mean confidence is in this range is also read at these multiples of its width. Below
# the range, it is rarely upright text.
_MIN_STRETCH_CONFIDENCE, _MAX_STRETCH_CONFIDENCE = 0.3, 0.95
_STRETCH_FACTORS = (0.8, 1.25)
# A reading's weight in the average is its mean confidence to this power.
_CONFIDENCE_EXPONENT = 4


@cache
def _normalize_polarity(channel: Channel) -> Channel:
    return Channel(lambda crop: make_text_dark(channel.convert(crop)))


@cache
def _invert_channel(channel: Channel) -> Channel:
    return Channel(lambda crop: 255 - channel.convert(crop))


@cache
def _stretch_channel(channel: Channel, factor: float) -> Channel:
    return Channel(lambda crop: cv2.resize(channel.convert(crop), None, fx=factor, fy=1))


def _get_confidence(frames: Frames) -> float:
    confidences = decode_greedy(frames).confidences
    return float(confidences.mean()) if len(confidences) else 0


def _score_legibility(frames: Frames) -> float:
    return float((decode_greedy(frames).confidences ** 2).sum())


@dataclass
class _Line:
    """A line's best reading at its own width, the channel of that, and its stretched readings."""

    polygon: Array
    channel: Channel
    frames: Frames
    stretched_readings: list[Frames] = field(default_factory=list)

    def is_polarity_uncertain(self, view: View) -> bool:
        """Return True if neither the reading nor the pixels are conclusive."""
        if _get_confidence(self.frames) >= _MAX_INVERSION_CONFIDENCE:
            return False
        crop = view.crop_line(self.polygon, _POLARITY_CROP_HEIGHT_PX, self.channel)
        return abs(estimate_light_text_logit(crop)) < _MAX_INVERSION_LOGIT


@dataclass(frozen=True)
class GeneralLineRecognizer:
    """A `LineRecognizer` for Chinese and English text of either polarity.

    Its frames hold only the chosen characters, so greedy decoding gives the final text.

    Attributes:
        recognizer: Reads dark text on a light background.
        normalizes_polarity: If False, each line is read in the polarity of its channel.
        rereads_stretched: If True, a weak line's posteriors are averaged over three widths.
        word_model_weight: The weight of the word model. With 0, it is not applied.
    """

    recognizer: LineRecognizer
    normalizes_polarity: bool = True
    rereads_stretched: bool = True
    word_model_weight: float = DEFAULT_WEIGHT

    def recognize(
        self, view: View, polygons: Sequence[Array], channels: Sequence[Channel]
    ) -> list[Frames]:
        """Return the frames of each of `polygons`, read in the corresponding one of `channels`."""
        if self.normalizes_polarity:
            channels = list(map(_normalize_polarity, channels))
        readings = self.recognizer.recognize(view, polygons, channels)
        lines = list(map(_Line, polygons, channels, readings, strict=True))
        if self.normalizes_polarity:
            self._reread_inverted(view, lines)
        if self.rereads_stretched:
            self._reread_stretched(view, lines)
        return list(map(self._decode_line, lines))

    def _reread_inverted(self, view: View, lines: Sequence[_Line]) -> None:
        lines = [line for line in lines if line.is_polarity_uncertain(view)]
        channels = [_invert_channel(line.channel) for line in lines]
        readings = self.recognizer.recognize(view, [line.polygon for line in lines], channels)
        for line, channel, frames in zip(lines, channels, readings, strict=True):
            if _score_legibility(frames) > _score_legibility(line.frames):
                line.channel, line.frames = channel, frames

    def _reread_stretched(self, view: View, lines: Sequence[_Line]) -> None:
        variants = [
            (line, _stretch_channel(line.channel, factor))
            for line in lines
            if _MIN_STRETCH_CONFIDENCE < _get_confidence(line.frames) < _MAX_STRETCH_CONFIDENCE
            for factor in _STRETCH_FACTORS
        ]
        readings = self.recognizer.recognize(
            view, [line.polygon for line, _ in variants], [channel for _, channel in variants]
        )
        for (line, _), frames in zip(variants, readings, strict=True):
            line.stretched_readings.append(frames)

    def _decode_line(self, line: _Line) -> Frames:
        if line.stretched_readings:
            readings = [line.frames, *line.stretched_readings]
            weights = [_get_confidence(frames) ** _CONFIDENCE_EXPONENT for frames in readings]
            network = average_readings(readings, weights)
        else:
            network = build_confusion_network(line.frames)
        if self.word_model_weight:
            network = apply_word_model(network, load_word_table(), self.word_model_weight)
        return encode_network(line.frames, network)
