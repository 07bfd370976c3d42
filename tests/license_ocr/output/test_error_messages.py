import ast
import re
from pathlib import Path

import pytest

import license_ocr
from license_ocr.ocr.decoders import base
from license_ocr.ocr.images import ImageError, load_pages
from license_ocr.output.error_messages import translate_error

ENGLISH_WORD = re.compile("[a-z]{3,}")
ERROR_FUNCTIONS = ("ImageError", "add_error", "from_error")


def test_every_literal_file_error_is_translated():
    package = Path(license_ocr.__path__[0])
    messages = [
        node.args[-1].value
        for path in [*package.glob("ocr/**/*.py"), *package.glob("batch/*.py")]
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call)
        and ast.unparse(node.func).endswith(ERROR_FUNCTIONS)
        and isinstance(node.args[-1], ast.Constant)
    ]
    assert len(messages) > 8
    assert [text for text in messages if ENGLISH_WORD.search(translate_error(text, "zh"))] == []


@pytest.mark.parametrize(
    ("raise_error", "expected"),
    [
        (lambda: base.check_byte_count(10**9), "文件超过 200 MB 的上限"),
        (lambda: base.check_page_count(10**3), "文件超过 500 页的上限"),
        (lambda: base.check_pixel_count(10**5, 10**5), "图片超过 200 百万像素的上限"),
        (lambda: next(load_pages(b"Rar!\x1a\x07")), "这是 RAR 压缩包，请先解压，再识别其中的文件"),
        (
            lambda: next(load_pages(b"\xd0\xcf\x11\xe0")),
            "这是办公文档（DOC, XLS 或 PPT），请先导出为 PDF",
        ),
    ],
)
def test_errors_with_parameters_are_translated(raise_error, expected):
    with pytest.raises(ImageError) as error_info:
        raise_error()
    message = str(error_info.value)
    assert (translate_error(message, "en"), translate_error(message, "zh")) == (message, expected)
    assert translate_error(expected, "zh") == expected


def test_the_cause_of_damaged_pages_is_translated():
    message = translate_error("pages 2, 5 could not be read: the image is cut off or damaged", "zh")
    assert message == "第 2、5 页无法读取：图片不完整或已损坏"
