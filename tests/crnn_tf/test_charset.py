from crnn_tf.charset import load_default_charset, normalize_text


def test_charset_covers_gb_2312_and_rare_name_characters():
    codes = (bytes([high, low]) for high in range(0xB0, 0xF8) for low in range(0xA1, 0xFF))
    expected = "".join(code.decode("gb2312", "ignore") for code in codes)
    assert set(expected + "赟昝鄢菡喆炀灏尕椠·〇Zz9,。") <= set(load_default_charset())
    assert len(set(load_default_charset())) == len(load_default_charset()) > 8105


def test_normalization_keeps_only_spaces_between_latin_words():
    assert normalize_text("（Ａ座） １２ 号 JOHN  LEE") == "(A座)12号JOHN LEE"


def test_decomposed_accent_normalizes_like_composed():
    assert normalize_text("cafe\u0301") == normalize_text("café") == "café"
