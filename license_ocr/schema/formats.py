"""The characters and the text formats that field values may have."""

import re
import string
import time

from license_ocr.schema.checksums import CODE_ALPHABET, is_registration_number
from license_ocr.schema.parsers import parse_date

# A character map lists the characters that decoding accepts, each with the character to output.
DIGIT_MAP = dict(zip(string.digits + "OoIl", string.digits + "0011", strict=True))
CREDIT_CODE_MAP = (
    {character: character for character in CODE_ALPHABET}
    | dict(zip("OoIlZSV", "001125Y", strict=True))
    | {character.lower(): character for character in "CKPUWXY"}
)
CHINESE_DATE_NUMERALS = "〇零一二三四五六七八九十廿卅"
SERIAL_NUMBER_MAP = DIGIT_MAP | {letter: letter for letter in "SG"}
# Jiangsu (32) and Shanghai print an office, the date and a counter. Guangzhou's numbers start with S.
SERIAL_NUMBER = re.compile(
    "(?:32[0-9]{7}|(?!32)[0-9]{8})"
    "(?P<date>20[0-9]{2}(?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01]))[0-9]{4}"
    "|S[0-9]{13}G?"
)
DATE_MAP = DIGIT_MAP | {character: character for character in f"年月日-./{CHINESE_DATE_NUMERALS}"}

# The system clock may be wrong by this much.
CLOCK_TOLERANCE_YEARS = 1

# The date parser accepts this, but it usually means that the detection ended early.
DAY_WITHOUT_UNIT = re.compile("月[0-9一二三四五六七八九十廿卅]+$")

is_entity_type = re.compile(
    r"(法人商事主体【|非法人商事主体【)?(其他|一人|私营|特殊的?|内资|外商投资|外资|港、澳、台投资)?"
    r"(有限责任公司|有限公司|股份有限公司|个体工商户|个人独资企业|(普通|有限)?合伙(企业)?|农民专业合作(社|经济组织)(联合社)?"
    r"|全民所有制|集体所有制|股份合作制|股份制|联营|分公司|企业|(集体|国有)经营单位)(分公司|分支机构)?(\([^()]+\))?"
    r"((?<=\))(分公司|分支机构))?】?"
).fullmatch
is_composition = re.compile("(个人|个体|家庭)经营").fullmatch
is_entity_name = re.compile(r"[\w·()]{3,}|\*+|无.*").fullmatch
is_person_name = re.compile(
    r"[\u3400-\u9fff\U00020000-\U0002ffff·]{2,}(\(.+\))?|[A-Za-z][A-Za-z .,'-]+(\(.+\))?|.{6,}\(.+\)"
).fullmatch


def is_past_date(text: str) -> bool:
    """Return True if `text` is a valid date that is not in the future, within the tolerance."""
    iso_date = parse_date(text)
    max_year = time.localtime().tm_year + CLOCK_TOLERANCE_YEARS
    return iso_date is not None and int(iso_date[:4]) <= max_year


def is_any_registration_number(text: str) -> bool:
    """Return True for a valid 15-digit number, or an older 13-digit one without a check digit."""
    return is_registration_number(text) or bool(re.fullmatch("[0-9]{13}", text))


def has_balanced_brackets(text: str) -> bool:
    """Return True if `text` is not empty and has as many opening as closing parentheses."""
    return bool(text) and text.count("(") == text.count(")")


def is_individual_business(entity_type: str) -> bool:
    """Return True if the `type` field's text names an individual business (个体工商户)."""
    return "个体" in entity_type
