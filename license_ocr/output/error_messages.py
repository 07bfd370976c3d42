"""Chinese text for the `error` of a record.

Records store the English message only, so stored results can be shown in either language.
"""

import re

# Each key is a regular expression for a whole English message.
_CHINESE_TEMPLATES = {
    "no such file": "文件不存在",
    "permission denied|operation not permitted|access is denied": "没有读取该文件的权限",
    "is a directory": "该路径是文件夹，不是文件",
    "not a directory": "路径中的文件夹不存在",
    "file name too long": "文件名过长",
    "too many levels of symbolic links": "符号链接形成循环",
    "input/output error": "磁盘读写出错",
    "the file is empty": "文件为空",
    "the file has no pages": "文件中没有页面",
    "the file is not an image or a PDF, or its start is damaged": "文件不是图片或 PDF，或文件开头已损坏",
    "the image is empty": "图片为空",
    "the image is cut off": "图片不完整",
    "the image is cut off or damaged": "图片不完整或已损坏",
    "the PDF is cut off": "PDF 不完整",
    "the PDF is damaged": "PDF 已损坏",
    "the PDF is protected by a password": "PDF 有密码保护",
    r"the file is over the limit of (\d+) MB": "文件超过 {} MB 的上限",
    r"the file is over the limit of (\d+) pages": "文件超过 {} 页的上限",
    r"the image is over the limit of (\d+) megapixels": "图片超过 {} 百万像素的上限",
    r"the file is .*\((.+)\): export it as a PDF": "这是办公文档（{}），请先导出为 PDF",
    "the file is an OFD document: export it as a PDF": "这是 OFD 文档，请先导出为 PDF",
    r"the file is a (\w+) archive: extract it.*": "这是 {} 压缩包，请先解压，再识别其中的文件",
    "an array must be uint8 gray, RGB or RGBA.*": "数组必须是 uint8 类型的灰度、RGB 或 RGBA 图像",
    "there is not enough memory to read it": "内存不足，无法读取",
    "the worker that was reading it died": "读取该文件的工作进程意外退出",
    "an internal error: (.*)": "内部错误：{}",
}
_DAMAGED_PAGES = re.compile(r"pages? ([\d, ]+) could not be read(?:: (.*))?", re.DOTALL)
# The operating system's rarer messages are quoted in it.
_GENERIC_TEMPLATE = "无法读取文件（{}）"


def translate_error(message: str, language: str) -> str:
    """Return the English error `message` in `language`. A Chinese message is returned as it is."""
    if language == "en" or re.match("[A-Z ]*[\u4e00-\u9fff]", message):
        return message
    if match := _DAMAGED_PAGES.fullmatch(message):
        cause = f"：{translate_error(match[2], language)}" if match[2] else ""
        return f"第 {match[1].replace(', ', '、')} 页无法读取{cause}"
    for pattern, template in _CHINESE_TEMPLATES.items():
        if match := re.fullmatch(pattern, message, re.DOTALL):
            return template.format(*match.groups()).replace("XLS or PPT", "XLS 或 PPT")
    return _GENERIC_TEMPLATE.format(message)
