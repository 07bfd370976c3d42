"""The reasons why a field needs review, and the warnings that apply to a whole page."""

from enum import StrEnum


class Issue(StrEnum):
    """A reason to review a field.

    The value is the English `reason` of the JSON record, which is part of the public interface.

    Attributes:
        chinese: The same reason in Chinese.
    """

    chinese: str

    def __new__(cls, english: str, chinese: str = "") -> Issue:
        member = str.__new__(cls, english)
        member._value_, member.chinese = english, chinese
        return member

    # The text violates the format rule of its field.
    INVALID_CREDIT_CODE = "the check characters do not match", "校验码不符"
    INVALID_REGISTRATION_NUMBER = "the check digit does not match", "校验位不符"
    INVALID_DATE = "not a date", "不是有效日期"
    INVALID_TERM = "not a term", "不是有效期限"
    INVALID_AMOUNT = "not an amount", "不是有效金额"
    INVALID_NAME = "not a name", "不像名称"
    UNKNOWN_ENTITY_TYPE = "not a known type of entity", "不是常见的类型"
    UNKNOWN_SERIAL_FORMAT = "not a known format of serial number", "不是常见的编号格式"
    UNKNOWN_COMPOSITION = "not a known form", "不是常见的组成形式"
    UNBALANCED_BRACKETS = "a bracket lacks its pair", "括号不成对"

    # Extraction.
    POSSIBLE_MISPRINT = "the wording is unusual, and may be a misprint", "用字少见，可能是印刷错误"
    LAST_LINE_RECOVERED = "its last line was hard to find", "末行不易辨认"
    OVERPRINTS_LABEL = "its start is printed over its label", "开头与字段标签重叠"
    POSSIBLY_INCOMPLETE = "it may go on beyond this line", "此行之后可能还有内容"
    UNKNOWN_AUTHORITY = "not a known registration authority", "不是已知的登记机关"

    # Checks of one field.
    LABEL_INFERRED = "its label could not be read", "字段标签无法识别"
    RESEMBLES_OTHER_FIELD = "it reads like another field", "内容像是其他字段"
    POSSIBLY_OCCLUDED = "glare or something dark may hide a part of it", "可能被反光或深色物体遮挡"
    CHARACTER_GAP = "there is a gap in it", "文字中间有空缺"
    MISSING_UNIT = "the amount has no unit", "金额缺少单位"

    # Checks against other fields and the QR code.
    NAME_TYPE_MISMATCH = "it is not a limited company's name", "不是有限公司的名称"
    CODE_TYPE_MISMATCH = "the code's prefix does not fit the type", "代码前缀与类型不符"
    TAKEN_FROM_QR_CODE = "taken from the QR code", "取自二维码"
    QR_CODE_MISMATCH = "the QR code holds another code", "与二维码中的代码不同"
    ISSUED_BEFORE_ESTABLISHED = "it is earlier than the founding date", "早于成立日期"
    TERM_START_MISMATCH = "the term does not start on the founding date", "期限起始日与成立日期不同"

    # The review decision.
    UNREADABLE = "the print could not be read", "无法识别"
    LOW_CONFIDENCE = "some characters are unclear", "部分字符不清楚"
    TOUCHES_IMAGE_EDGE = "it runs off the edge of the picture", "超出图片边缘"
    SEVERAL_LICENSES = "the picture holds more than one license", "图片中有多张执照"


class PageWarning(StrEnum):
    """An entry of a page's `warnings`."""

    BLURRED = "blurred"
    CUT_OFF = "cut_off"
    BLACK_AND_WHITE = "black_and_white"
    SEVERAL_LICENSES = "several_licenses"
    SCREEN_PHOTO = "screen_photo"
    # Other pages of the same file could not be decoded.
    DAMAGED_PAGES = "damaged_pages"


# The warnings that a new photo would resolve.
RETAKE_WARNINGS = frozenset(
    {PageWarning.BLURRED, PageWarning.CUT_OFF, PageWarning.SEVERAL_LICENSES}
)
# The warnings that give a page the status `review`.
REVIEW_WARNINGS = RETAKE_WARNINGS | {PageWarning.DAMAGED_PAGES}
