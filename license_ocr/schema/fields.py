"""The table of license fields. Every per-field setting is derived from `FieldKey`."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from license_ocr.schema import formats
from license_ocr.schema.checksums import is_credit_code
from license_ocr.schema.issues import Issue
from license_ocr.schema.parsers import parse_capital, parse_date, parse_term
from license_ocr.schema.results import Value

TITLES = (
    "营业执照",
    "企业法人营业执照",
    "个体工商户营业执照",
    "合伙企业营业执照",
    "个人独资企业营业执照",
    "农民专业合作社法人营业执照",
)

# The labels of older forms' items that are not fields.
OTHER_LABELS = ("经营方式", "隶属企业", "分支机构", "从业人数", "股东(发起人)")

# Its result is used as a boolean, so a regular expression's `search` or `fullmatch` qualifies.
type TextPredicate = Callable[[str], object]


class FieldKind(Enum):
    """The data type of a field, which selects its parser and its decoder."""

    # An identifier with check characters, printed outside the label columns.
    CODE = auto()
    # A proper name or an address.
    FREE_TEXT = auto()
    # One of a known set of phrases.
    CATEGORY = auto()
    AMOUNT = auto()
    DATE = auto()
    TERM = auto()
    # Running text of many lines.
    PARAGRAPH = auto()


class Presence(Enum):
    """Which licenses print a field. A required field that is not found is reported unreadable."""

    OPTIONAL = auto()
    REQUIRED = auto()
    # Required unless the license is an older form, which has a registration number.
    REQUIRED_ON_CURRENT_FORMS = auto()


class CalibrationGroup(StrEnum):
    """Fields that share one confidence calibration. The values are keys of calibration.json."""

    FORMATTED = "ruled"
    FREE_TEXT = "free text"
    SCOPE = "scope"
    ISSUE_DATE = "issue date"


@dataclass(frozen=True)
class FormatRule:
    """A test that valid text passes, and the issue to report if no hypothesis does."""

    accepts: TextPredicate
    issue: Issue


@dataclass(frozen=True)
class LabelInference:
    """How to identify a field from the first row of its value when its label is unreadable.

    Attributes:
        rank: Among several fields that match a row, the lowest rank is chosen.
        matches: The test for the row's text.
        is_distinctive: A matching row cannot be a continuation of the business scope.
    """

    rank: int
    matches: TextPredicate
    is_distinctive: bool = False


_PARSERS: dict[FieldKind, Callable[[str], Value]] = {
    FieldKind.AMOUNT: parse_capital,
    FieldKind.DATE: parse_date,
    FieldKind.TERM: parse_term,
}


@dataclass(frozen=True, kw_only=True)
class FieldSpec:
    """Everything that is specific to one field.

    Attributes:
        key: The key in the JSON record.
        english_name: The display name in English.
        chinese_name: The display name in Chinese.
        kind: The data type.
        labels: The printed labels, the standard one first.
        is_key_field: The field counts towards the key-field accuracy.
        presence: Which licenses print the field.
        may_be_blank: A label with no print beside it means "no value", not "unreadable".
        max_rows: The maximum number of printed rows of the value.
        may_wrap_briefly: Search below the last row for a few wrapped characters.
        is_open_ended: A truncated value still passes `rule`, so its ends are examined.
        is_evenly_spaced: A wide gap between characters indicates a missing one.
        code_length: The number of characters of a `FieldKind.CODE`.
        value_pattern: What nearly every value contains. It guides the assignment of rows.
        label_inference: How to identify the value without its label.
        rule: The format of a valid value.
        character_map: The characters that decoding accepts, each with its output. None for all.
        ngram_table: The language model's table in ngrams.npz.
        calibration_group: The confidence calibration that applies.
        region_code: The six-digit division code in the page's credit code, a prior for the
            address. Extraction sets it on a copy of the spec.
    """

    key: str
    english_name: str
    chinese_name: str
    kind: FieldKind
    labels: tuple[str, ...] = ()
    is_key_field: bool = False
    presence: Presence = Presence.OPTIONAL
    may_be_blank: bool = False
    max_rows: int = 1
    may_wrap_briefly: bool = False
    is_open_ended: bool = False
    is_evenly_spaced: bool = False
    code_length: int = 0
    value_pattern: re.Pattern[str] | None = None
    label_inference: LabelInference | None = None
    rule: FormatRule | None = None
    character_map: Mapping[str, str] | None = None
    ngram_table: str | None = None
    calibration_group: CalibrationGroup = CalibrationGroup.FORMATTED
    region_code: str = ""

    def parse_value(self, text: str) -> Value:
        """Return the typed value of `text`, or None if it is invalid. Text kinds return `text`."""
        return _PARSERS[self.kind](text) if self.kind in _PARSERS else text

    def is_valid(self, text: str) -> bool:
        """Return True if `text` passes `rule`. Without a rule, any non-empty text is valid."""
        return bool(self.rule.accepts(text) if self.rule else text)


DATE_FRAGMENT = re.compile("[0-9〇零一二三四五六七八九]{2}年.{1,3}月")
_AMOUNT_FRAGMENT = re.compile("[万元圆]")
_ADDRESS_FRAGMENT = re.compile("[市区县镇乡].*[路街道村号室楼层栋幢组]|[0-9][号室楼层]")


class FieldKey(StrEnum):
    """The fields, in output order. A member equals its JSON key.

    Attributes:
        spec: The field's settings.
    """

    spec: FieldSpec

    def __new__(cls, spec: FieldSpec) -> FieldKey:
        member = str.__new__(cls, spec.key)
        member._value_, member.spec = spec.key, spec
        return member

    CREDIT_CODE = FieldSpec(
        key="credit_code",
        english_name="Credit code",
        chinese_name="统一社会信用代码",
        kind=FieldKind.CODE,
        labels=("统一社会信用代码",),
        is_key_field=True,
        presence=Presence.REQUIRED_ON_CURRENT_FORMS,
        code_length=18,
        rule=FormatRule(is_credit_code, Issue.INVALID_CREDIT_CODE),
        character_map=formats.CREDIT_CODE_MAP,
    )
    REGISTRATION_NUMBER = FieldSpec(
        key="registration_number",
        english_name="Registration number",
        chinese_name="注册号",
        kind=FieldKind.CODE,
        labels=("注册号",),
        is_key_field=True,
        is_open_ended=True,
        code_length=15,
        rule=FormatRule(formats.is_any_registration_number, Issue.INVALID_REGISTRATION_NUMBER),
        character_map=formats.DIGIT_MAP,
    )
    NAME = FieldSpec(
        key="name",
        english_name="Name",
        chinese_name="名称",
        kind=FieldKind.FREE_TEXT,
        labels=("名称", "字号名称", "企业名称"),
        is_key_field=True,
        presence=Presence.REQUIRED,
        may_be_blank=True,
        max_rows=3,
        may_wrap_briefly=True,
        is_open_ended=True,
        is_evenly_spaced=True,
        value_pattern=re.compile("公司|[厂店部社行所馆场坊室院]$|中心|企业|合伙"),
        label_inference=LabelInference(
            6, re.compile(r"[\w()]{4,}(公司|合作社|[厂店部])").fullmatch
        ),
        rule=FormatRule(formats.is_entity_name, Issue.INVALID_NAME),
        ngram_table="name",
        calibration_group=CalibrationGroup.FREE_TEXT,
    )
    TYPE = FieldSpec(
        key="type",
        english_name="Type",
        chinese_name="类型",
        kind=FieldKind.CATEGORY,
        labels=(
            "类型",
            "公司类型",
            "企业类型",
            "主体类型",
            "商事主体类型",
            "合伙企业类型",
            "经济性质",
        ),
        is_key_field=True,
        presence=Presence.REQUIRED_ON_CURRENT_FORMS,
        max_rows=3,
        may_wrap_briefly=True,
        is_open_ended=True,
        value_pattern=re.compile("公司|企业|工商户|合作|合伙|所有制|机构"),
        label_inference=LabelInference(4, formats.is_entity_type),
        rule=FormatRule(formats.is_entity_type, Issue.UNKNOWN_ENTITY_TYPE),
        ngram_table="type",
    )
    LEGAL_REPRESENTATIVE = FieldSpec(
        key="legal_representative",
        english_name="Legal representative",
        chinese_name="法定代表人",
        kind=FieldKind.FREE_TEXT,
        labels=(
            "法定代表人",
            "法定代表人姓名",
            "经营者",
            "经营者姓名",
            "负责人",
            "投资人",
            "投资人姓名",
            "执行事务合伙人",
            "首席代表",
        ),
        is_key_field=True,
        presence=Presence.REQUIRED,
        max_rows=3,
        is_open_ended=True,
        value_pattern=re.compile(r"^[\u3400-\u9fff]{2,4}($|[(·])|代表"),
        label_inference=LabelInference(8, re.compile(r"[\u3400-\u9fff]{2,3}").fullmatch),
        rule=FormatRule(formats.is_person_name, Issue.INVALID_NAME),
        calibration_group=CalibrationGroup.FREE_TEXT,
    )
    REGISTERED_CAPITAL = FieldSpec(
        key="registered_capital",
        english_name="Registered capital",
        chinese_name="注册资本",
        kind=FieldKind.AMOUNT,
        labels=("注册资本", "注册资金", "出资额", "成员出资总额", "资金数额"),
        is_key_field=True,
        max_rows=2,
        is_open_ended=True,
        value_pattern=_AMOUNT_FRAGMENT,
        label_inference=LabelInference(3, parse_capital, is_distinctive=True),
        rule=FormatRule(parse_capital, Issue.INVALID_AMOUNT),
    )
    PAID_IN_CAPITAL = FieldSpec(
        key="paid_in_capital",
        english_name="Paid-in capital",
        chinese_name="实收资本",
        kind=FieldKind.AMOUNT,
        labels=("实收资本",),
        may_be_blank=True,
        is_open_ended=True,
        value_pattern=_AMOUNT_FRAGMENT,
        rule=FormatRule(parse_capital, Issue.INVALID_AMOUNT),
    )
    ESTABLISHED = FieldSpec(
        key="established",
        english_name="Established",
        chinese_name="成立日期",
        kind=FieldKind.DATE,
        labels=("成立日期", "注册日期"),
        is_key_field=True,
        presence=Presence.REQUIRED_ON_CURRENT_FORMS,
        value_pattern=DATE_FRAGMENT,
        label_inference=LabelInference(1, formats.is_past_date, is_distinctive=True),
        rule=FormatRule(formats.is_past_date, Issue.INVALID_DATE),
        character_map=formats.DATE_MAP,
    )
    TERM = FieldSpec(
        key="term",
        english_name="Term",
        chinese_name="营业期限",
        kind=FieldKind.TERM,
        labels=("营业期限", "经营期限", "合伙期限"),
        is_key_field=True,
        may_be_blank=True,
        max_rows=2,
        value_pattern=re.compile(f"{DATE_FRAGMENT.pattern}|长期|永久|期限|至"),
        label_inference=LabelInference(
            2, lambda text: formats.is_past_date(text) or parse_term(text), is_distinctive=True
        ),
        rule=FormatRule(parse_term, Issue.INVALID_TERM),
    )
    ADDRESS = FieldSpec(
        key="address",
        english_name="Address",
        chinese_name="住所",
        kind=FieldKind.FREE_TEXT,
        labels=("住所", "经营场所", "营业场所", "主要经营场所", "企业住所", "地址"),
        is_key_field=True,
        presence=Presence.REQUIRED,
        max_rows=6,
        may_wrap_briefly=True,
        is_open_ended=True,
        is_evenly_spaced=True,
        value_pattern=_ADDRESS_FRAGMENT,
        label_inference=LabelInference(7, _ADDRESS_FRAGMENT.search),
        rule=FormatRule(formats.has_balanced_brackets, Issue.UNBALANCED_BRACKETS),
        ngram_table="address",
        calibration_group=CalibrationGroup.FREE_TEXT,
    )
    BUSINESS_SCOPE = FieldSpec(
        key="business_scope",
        english_name="Business scope",
        chinese_name="经营范围",
        kind=FieldKind.PARAGRAPH,
        labels=("经营范围", "业务范围", "经营范围及方式"),
        may_be_blank=True,
        max_rows=60,
        may_wrap_briefly=True,
        label_inference=LabelInference(
            9, re.compile("(销售|零售|批发|加工|制造|服务)[;,、(]").search
        ),
        ngram_table="scope",
        calibration_group=CalibrationGroup.SCOPE,
    )
    COMPOSITION = FieldSpec(
        key="composition",
        english_name="Composition",
        chinese_name="组成形式",
        kind=FieldKind.CATEGORY,
        labels=("组成形式",),
        value_pattern=re.compile("经营"),
        label_inference=LabelInference(5, formats.is_composition),
        rule=FormatRule(formats.is_composition, Issue.UNKNOWN_COMPOSITION),
    )
    # It has no label: `extraction.issue_date` locates and decodes it.
    ISSUED = FieldSpec(
        key="issued",
        english_name="Issued",
        chinese_name="发照日期",
        kind=FieldKind.DATE,
        calibration_group=CalibrationGroup.ISSUE_DATE,
    )
    # These two are outside the columns, and have their own search.
    AUTHORITY = FieldSpec(
        key="authority",
        english_name="Authority",
        chinese_name="登记机关",
        kind=FieldKind.FREE_TEXT,
        calibration_group=CalibrationGroup.FREE_TEXT,
    )
    SERIAL_NUMBER = FieldSpec(
        key="serial_number",
        english_name="Serial number",
        chinese_name="证照编号",
        kind=FieldKind.FREE_TEXT,
        rule=FormatRule(formats.SERIAL_NUMBER.fullmatch, Issue.UNKNOWN_SERIAL_FORMAT),
        character_map=formats.SERIAL_NUMBER_MAP,
        calibration_group=CalibrationGroup.FREE_TEXT,
    )


# These tables hold plain strings, for code that handles JSON records.
FIELD_SPECS = {key.spec.key: key.spec for key in FieldKey}
FIELD_KEYS = tuple(FIELD_SPECS)
KEY_FIELDS = tuple(key for key, spec in FIELD_SPECS.items() if spec.is_key_field)
CODE_KEYS = tuple(key for key, spec in FIELD_SPECS.items() if spec.kind is FieldKind.CODE)
LABEL_FIELDS = {label: key for key, spec in FIELD_SPECS.items() for label in spec.labels}
