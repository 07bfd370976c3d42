from random import Random

import pytest
from helpers import build_frames

from crnn_tf.confusion_network import build_confusion_network, encode_network
from crnn_tf.decoding import decode_greedy
from license_ocr.ocr.word_model import apply_word_model
from license_ocr.ocr.word_table import load_word_table


def decode_transcript(frames, **options):
    network = apply_word_model(build_confusion_network(frames), load_word_table(), **options)
    return decode_greedy(encode_network(frames, network))


def decode_text(frames, **options):
    return decode_transcript(frames, **options).text


@pytest.mark.parametrize(
    ("slots", "expected"),
    [
        ([{"活": 0.7, "话": 0.3}, "题"], "话题"),
        (["儿", {"重": 0.7, "童": 0.3}], "儿童"),
        (["生", {"话": 0.7, "活": 0.3}], "生活"),
        (["人", "民", {"厂": 0.7, "广": 0.3}, "场"], "人民广场"),
        ([*"HOT", {"F": 0.7, "E": 0.3}, "L"], "HOTEL"),
        ([*"Co", {"t": 0.6, "f": 0.4}, *"fee店"], "Coffee店"),
        ([*"H", {"o": 0.6, "O": 0.4}, *"USE"], "HOUSE"),
    ],
)
def test_ambiguous_character_is_resolved_by_its_word(slots, expected):
    assert decode_text(build_frames(*slots)) == expected
    assert decode_greedy(build_frames(*slots)).text != expected


@pytest.mark.parametrize(
    ("text", "space_probability", "expected"),
    [("GRAND HOTEL", 0.2, "GRAND HOTEL"), ("RESTA URANT", 0.7, "RESTAURANT")],
)
def test_uncertain_space_is_resolved_by_its_words(text, space_probability, expected):
    frames = build_frames(*text)
    frames.nonblank_probabilities[text.index(" ")] = space_probability
    assert decode_text(frames) == expected


@pytest.mark.parametrize(
    ("slots", "expected"),
    [
        ([{"活": 0.995, "话": 0.005}, "题"], "活题"),
        ([*"H", {"0": 0.55, "O": 0.45}, *"TEL"], "H0TEL"),
        ([*"HOT", {"F": 0.55, "E": 0.45}, *"L9"], "HOTFL9"),
        ([*"135", {".": 0.55, "。": 0.45}, *"92"], "135.92"),
        ([{"4": 0.55, "中": 0.45}, "国"], "4国"),
        ([{"鑫": 0.55, "8": 0.45}], "鑫"),
    ],
)
def test_clear_print_digits_and_codes_are_unchanged_at_a_high_weight(slots, expected):
    assert decode_text(build_frames(*slots), weight=5) == expected


def test_replaced_character_keeps_its_position_and_does_not_raise_the_confidence():
    frames = build_frames("儿", {"重": 0.7, "童": 0.3})
    transcript = decode_transcript(frames)
    assert transcript.confidences == pytest.approx([1, 0.7])
    assert transcript.positions == pytest.approx(decode_greedy(frames).positions)


def test_long_ambiguous_line_does_not_underflow():
    slots = [{"活": 0.07, "话": 0.03}, "题"] * 500
    assert decode_text(build_frames(*slots)) == "话题" * 500


@pytest.mark.parametrize("seed", range(30))
def test_each_character_is_a_candidate_at_its_position(seed):
    rng = Random(seed)
    slots = [
        dict(zip(rng.sample("中国人民话题鑫aAtTo 1,", 3), (0.5, 0.3, 0.2), strict=True))
        for _ in range(rng.randint(0, 15))
    ]
    text = decode_text(build_frames(*slots))
    assert all(character in slot for character, slot in zip(text, slots, strict=True))
