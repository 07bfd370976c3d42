"""The web page's messages, in English and Chinese. `{}` stands for one argument."""

from license_ocr.output.messages import LANGUAGES, get_messages
from license_ocr.web.limits import MAX_BODY_BYTES

_MAX_BODY_MB = MAX_BODY_BYTES // 10**6

_PAGE_MESSAGES = {
    "heading": ("Business license reader", "营业执照识别"),
    "other_language": ("中文", "English"),
    "drop_hint": (
        "Drop or paste photos, scans or PDFs here",
        "把照片、扫描件或 PDF 拖到这里，或直接粘贴",
    ),
    "choose_files": ("Choose files", "选择文件"),
    "take_photo": ("Take a photo", "拍照"),
    "try_sample": ("Try a sample", "试用样本"),
    "submit": ("Read", "识别"),
    "back": ("Read another", "继续识别"),
    "token": ("API token", "访问令牌"),
    "token_submit": ("Use token", "确定"),
    "token_prompt": ("Enter the API token to continue", "请输入访问令牌以继续"),
    "token_wrong": ("The token is wrong. Enter it again", "访问令牌不正确，请重新输入"),
    # The page list.
    "status_waiting": ("waiting", "排队中"),
    "status_sending": ("sending", "上传中"),
    "status_reading": ("reading", "识别中"),
    "status_unauthorized": ("token required", "需要访问令牌"),
    "remove": ("Remove {}", "移除 {}"),
    "removed": ("Removed {}", "已移除 {}"),
    "retry": ("Retry", "重试"),
    "choose_again": ("Choose the file again", "重新选择文件"),
    "storage_full": (
        "The browser cannot store all results. Export them before you reload.",
        "浏览器无法保存全部结果，刷新前请先导出。",
    ),
    # The editors.
    "whole_page": ("Whole page", "整页"),
    "image_not_kept": (
        "The browser had no space to keep this page's image over the reload.",
        "浏览器存储空间不足，刷新后未能保留本页图片。",
    ),
    "no_text": ("No text was found.", "未发现文字。"),
    "qr_code_content": ("QR code: {}", "二维码内容：{}"),
    "line_label": ("Line {}", "第 {} 行"),
    "copy_value": ("Copy", "复制"),
    "copy_all": ("Copy all", "全部复制"),
    "copied": ("Copied", "已复制"),
    "copy_failed": ("The browser refused to copy", "浏览器不允许复制"),
    "confirm": ("Confirm", "确认无误"),
    "cannot_confirm": ("This value is invalid and cannot be confirmed", "该值无效，无法确认"),
    "reviewed": ("checked", "已核对"),
    "mark_not_printed": ("Not printed", "执照上没有此项"),
    "not_printed": ("not printed", "未印此项"),
    "undo": ("Undo", "撤销"),
    "add_field": ("Add a field", "添加字段"),
    "indefinite": ("indefinite", "长期"),
    "term_separator": ("to", "至"),
    "review_finished": ("No flagged field remains", "没有待核对的字段了"),
    "review_paused": ("Some files are still being read", "还有文件正在识别"),
    "keyboard_hint": (
        "Enter accepts a value and goes to the next flagged field; Esc undoes an edit.",
        "回车确认并跳到下一个待核对字段，Esc 撤销修改。",
    ),
    # Corrections.
    "save_correction": ("Save correction", "保存更正"),
    "correction_saved": ("Saved for training", "已保存，用于训练"),
    "correction_outdated": ("Saved for training as: {}", "已保存用于训练的是：{}"),
    "withdraw_correction": ("Withdraw correction", "撤回更正"),
    "correction_withdrawn": ("The correction was withdrawn", "更正已撤回"),
    # Export.
    "export_json": ("Export JSON", "导出 JSON"),
    "export_xlsx": ("Export XLSX", "导出 XLSX"),
    "export_waiting": (
        "The export starts after the remaining files ({})",
        "还有 {} 个文件未识别完，完成后自动导出",
    ),
    "include_sample": ("Export the sample too", "导出时包含样本"),
    "only_sample": (
        "Only the sample is open. Select “Export the sample too” to export it",
        "目前只有样本，如需导出请勾选“导出时包含样本”",
    ),
    "nothing_to_export": ("There is nothing to export", "没有可导出的内容"),
    # Errors. A 422 response has its own message in both languages.
    "interrupted": (
        "the page was reloaded before the file was read",
        "文件尚未识别完，页面就已刷新",
    ),
    "file_unreadable": (
        "the file cannot be opened: it is a directory, or it was moved or changed",
        "无法打开文件：它是文件夹，或已被移动、修改",
    ),
    "unreachable": ("the service cannot be reached", "无法连接服务"),
    "invalid_response": ("the service's response is invalid", "服务返回的内容无效"),
    "http_400": ("the request is malformed", "请求格式有误"),
    "http_401": ("the API token is missing or wrong", "访问令牌未填写或不正确"),
    "http_403": ("the service refuses requests from this address", "服务拒绝来自此地址的请求"),
    "http_404": ("the service does not offer this function", "服务未启用此功能"),
    "http_413": (
        f"the upload is over the limit of {_MAX_BODY_MB} MB",
        f"上传内容超过 {_MAX_BODY_MB} MB 的上限",
    ),
    "http_503": ("the service is busy or unavailable", "服务繁忙或暂不可用，请稍后重试"),
    "http_error": ("the service failed (HTTP {})", "服务出错（HTTP {}）"),
}


def get_page_messages(language: str) -> dict[str, str]:
    """Return the page's messages in `language`, with the field names, statuses and reasons."""
    index = LANGUAGES.index(language)
    return get_messages(language) | {key: texts[index] for key, texts in _PAGE_MESSAGES.items()}


def get_http_message(status_code: int, language: str) -> str:
    """Return the page's message in `language` for an HTTP error."""
    texts = _PAGE_MESSAGES.get(f"http_{status_code}", _PAGE_MESSAGES["http_error"])
    return texts[LANGUAGES.index(language)].format(status_code)
