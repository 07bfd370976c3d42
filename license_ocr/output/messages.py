"""Display text for spreadsheets and the web page, in English and Chinese."""

from license_ocr.schema.fields import FIELD_SPECS
from license_ocr.schema.issues import Issue, PageWarning
from license_ocr.schema.status import PageStatus, Verdict

LANGUAGES = ("en", "zh")

# Each table maps a key to its text in the order of LANGUAGES.
COPY_TYPES = {
    "original": ("original", "正本"),
    "duplicate": ("duplicate", "副本"),
    "electronic": ("electronic", "电子执照"),
}
_STATUSES = {
    PageStatus.OK: ("ok", "通过"),
    PageStatus.REVIEW: ("review", "待核对"),
    PageStatus.NOT_LICENSE: ("not a license", "非营业执照"),
    PageStatus.FAILED: ("failed", "失败"),
}
_WARNINGS = {
    PageWarning.BLURRED: ("blurred", "模糊"),
    PageWarning.CUT_OFF: ("cut off", "拍摄不全"),
    PageWarning.BLACK_AND_WHITE: ("black and white", "黑白件"),
    PageWarning.SEVERAL_LICENSES: ("several licenses", "多张执照"),
    PageWarning.SCREEN_PHOTO: ("photo of a screen", "翻拍屏幕"),
    PageWarning.DAMAGED_PAGES: ("damaged pages", "部分页面损坏"),
}
_VERDICTS = {
    Verdict.MATCH: ("match", "一致"),
    Verdict.MISMATCH: ("mismatch", "不一致"),
    Verdict.UNCERTAIN: ("uncertain", "无法确定"),
}
_BOOLEANS = {"yes": ("yes", "是"), "no": ("no", "否")}
_MARKS = {
    "repeated": ("repeated code", "代码重复"),
    "expired": ("expired", "已过期"),
    "edited": ("edited", "已修改"),
    "retake": ("retake the photo", "建议重拍"),
}
_HEADINGS = {
    "licenses": ("Licenses", "营业执照"),
    "to_check": ("To check", "待核对"),
    "file": ("File", "文件"),
    "page": ("Page", "页码"),
    "status": ("Status", "状态"),
    "marks": ("Marks", "提示"),
    "capital_amount": ("Capital amount", "注册资本金额"),
    "currency": ("Currency", "币种"),
    "term_end": ("Term ends", "期限截止日"),
    "title": ("Title", "执照名称"),
    "copy": ("Copy", "正副本"),
    "review": ("Fields to check", "待核对字段"),
    "error": ("Error", "失败原因"),
    "verification": ("Verification", "核验结果"),
    "qr_code": ("QR code", "二维码内容"),
    "has_seal": ("Seal", "印章"),
    "has_emblem": ("Emblem", "国徽"),
    "text": ("Text", "文本"),
    "snapshot": ("Original record", "原始记录"),
    "field": ("Field", "字段"),
    "read_as": ("Read as", "识别结果"),
    "reason": ("Reason", "原因"),
    "alternatives": ("Alternatives", "其他可能"),
    "crop": ("As printed", "原图"),
}
_MESSAGES = {
    "language": LANGUAGES,
    **_HEADINGS,
    **_BOOLEANS,
    **{f"verdict_{verdict}": texts for verdict, texts in _VERDICTS.items()},
    **_MARKS,
    **COPY_TYPES,
    **{f"status_{status}": texts for status, texts in _STATUSES.items()},
    **{warning.value: texts for warning, texts in _WARNINGS.items()},
    **{key: (spec.english_name, spec.chinese_name) for key, spec in FIELD_SPECS.items()},
    **{issue.value: (issue.value, issue.chinese) for issue in Issue},
}


def get_messages(language: str) -> dict[str, str]:
    """Return the display text in `language`, one of LANGUAGES.

    The keys are column and sheet names, marks, copy types, field keys, the values of `Issue` and
    `PageWarning`, "status_" followed by a `PageStatus`, and "verdict_" followed by a `Verdict`.
    The key "language" holds `language` itself.
    """
    language_index = LANGUAGES.index(language)
    return {key: texts[language_index] for key, texts in _MESSAGES.items()}
