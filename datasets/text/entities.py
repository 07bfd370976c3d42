"""Fictitious businesses, with their field values in the formats that licenses use."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from random import Random

from datasets.text import vocabulary
from datasets.text.corpus import Corpus
from license_ocr.schema.checksums import (
    CODE_ALPHABET,
    complete_credit_code,
    complete_registration_number,
)

ENTITY_KINDS = ("company", "individual", "branch", "sole", "partnership", "cooperative")

HALF_WIDTH_BRACKET_PROBABILITY = 0.4
ALPHANUMERIC_CODE_PROBABILITY = 0.65
# Cumulative probabilities. The remaining names are Han names.
LATIN_NAME_THRESHOLD, TRANSLITERATED_NAME_THRESHOLD = 0.03, 0.06
REGION_FIRST_PROBABILITY = 0.9
DELEGATE_PROBABILITY = 0.4
BUILT_IN_STREET_PROBABILITY = 0.3
VILLAGE_ADDRESS_PROBABILITY = 0.2
CORPUS_STREET_PROBABILITY = 0.5
FINANCIAL_NUMERALS_PROBABILITY = 0.6
# The wording of business scopes has been standardized since 2020.
STANDARDIZED_SCOPE_PROBABILITY = 0.45
LICENSED_ITEMS_PROBABILITY = 0.5
BUILT_IN_PHRASES_PROBABILITY = 0.6
CORPUS_SCOPE_PROBABILITY = 0.7

EARLIEST_ESTABLISHED_DATE = date(1988, 1, 1)
ESTABLISHED_RANGE_DAYS, OLD_ESTABLISHED_RANGE_DAYS = 12700, 9000
MAX_ISSUE_DELAY_DAYS = 1500
DAYS_PER_YEAR = 365.25

_FULL_WIDTH = str.maketrans("(),:;", "（），：；")
# In the tuples below, repeating an entry raises its sampling weight.
_ROAD_TYPES = ("路", "路", "街", "大道", "东路", "西路", "南路", "北街", "巷")
_YUAN_TEMPLATES = (
    "{}元整", "{}元整", "{}圆整", "{}元", "人民币{}元", "人民币{}元整", "{}元人民币", "{}元（人民币）", "{}人民币",
)  # fmt: skip
_TERM_TEMPLATES = (
    "{0} 至 {1}", "{0} 至 {1}", "{0} 至 {1}", "{0}至{1}", "{0}至{1}", "长期", "长期", "长期",
    "{0} 至 长期", "{0}至长期", "{0} 至 永久", "{0}至******", "{0} 至  年 月 日", "{0}至{1}止",
    "自{0}至{1}", "自 {0} 至 {1}", "至 {1}", "/ 长期", "{0}至不约定期限", "{0}至无固定期限",
)  # fmt: skip
_NON_COMPANY_TYPES = {
    "individual": ("个体工商户",),
    "branch": ("有限责任公司分公司", "有限责任公司分公司(自然人投资或控股)", "分公司", "股份有限公司分公司(上市)"),
    "sole": ("个人独资企业",),
    "partnership": ("有限合伙企业", "普通合伙企业", "有限合伙", "特殊的普通合伙企业"),
    "cooperative": ("农民专业合作社", "农民专业合作经济组织"),
}  # fmt: skip


@dataclass
class Entity:
    """A business: one of `ENTITY_KINDS`, its registration authority, and a value for every field."""

    kind: str
    authority: str
    fields: dict[str, str]


def vary_punctuation(rng: Random, text: str) -> str:
    """Return `text` with full-width punctuation, and brackets of a random width."""
    text = text.translate(_FULL_WIDTH).replace("：//", "://")
    if rng.random() < HALF_WIDTH_BRACKET_PROBABILITY:
        return text.replace("（", "(").replace("）", ")")
    return text


def generate_digits(rng: Random, count: int) -> str:
    """Return `count` digits with frequent repeats, which CTC tends to collapse."""
    text = ""
    while len(text) < count:
        digit = rng.choice("001123456789")
        run_length = rng.choice((1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 4))
        text += digit * run_length
    return text[:count]


def generate_credit_code(rng: Random, county_code: str, kind: str = "company") -> str:
    """Return an 18-character credit code with valid check characters."""
    prefix = {"individual": "92", "cooperative": "93"}.get(kind, "91")
    organization_code = generate_digits(rng, 8)
    if rng.random() < ALPHANUMERIC_CODE_PROBABILITY:
        organization_code = rng.choice(("MA", "MA", "MA", "MB", "L"))
        organization_code += "".join(rng.choices(CODE_ALPHABET, k=7))
    division_code = county_code[: rng.choice((3, 4, 6, 6, 6))].ljust(6, "0")
    return complete_credit_code(prefix + division_code + organization_code[:8])


def generate_registration_number(rng: Random, county_code: str) -> str:
    """Return a 15-digit registration number with a valid check digit."""
    series = rng.choice(("000", "6", "")).ljust(3, "0")
    return complete_registration_number(county_code + series + generate_digits(rng, 5))


def generate_person_name(rng: Random, corpus: Corpus) -> str:
    """Return a Han name, or occasionally a Latin or a transliterated one."""
    variate = rng.random()
    if variate < LATIN_NAME_THRESHOLD:
        return " ".join(rng.choices(vocabulary.LATIN_NAMES, k=rng.randint(2, 3)))
    if variate < TRANSLITERATED_NAME_THRESHOLD:
        return "·".join(
            "".join(rng.choices(vocabulary.TRANSLITERATION_CHARACTERS, k=rng.randint(2, 4)))
            for _ in range(2)
        )
    surname = corpus.surnames.sample_text(rng)
    return surname + corpus.given_names.sample_text(rng, rng.choice((1, 2, 2)))


def generate_business_name(rng: Random, corpus: Corpus, divisions: list[str], kind: str) -> str:
    """Return a name for a business of `kind` in `divisions` (province first, town last)."""
    brand = corpus.brands.sample_text(rng, rng.choice((2, 2, 2, 3, 3, 4)))
    full_region = rng.choice(divisions[:-1])
    short_region = re.sub("(?<=..)(省|市|县|(壮族|回族|维吾尔)?自治区)$", "", full_region)
    region = rng.choice((full_region, short_region, short_region))
    industry = rng.choice(corpus.industries)
    county, stem = divisions[-2], region + brand + industry
    if kind == "individual":
        region = "".join(divisions[rng.choice((-3, -2, -2)) : rng.choice((-1, -1, None))])
        return region + brand + rng.choice(vocabulary.SHOP_TYPES)
    if kind == "sole":
        return stem + rng.choice(("厂", "中心", "工作室", "经营部"))
    if kind == "partnership":
        return stem + vary_punctuation(rng, rng.choice(("合伙企业(有限合伙)", "中心(普通合伙)")))
    if kind == "cooperative":
        activity = rng.choice(("种植", "养殖", "农机", "果蔬"))
        return county + brand + activity + rng.choice(("", "农民")) + "专业合作社"
    if rng.random() >= REGION_FIRST_PROBABILITY:
        stem = vary_punctuation(rng, f"{brand}{industry}({short_region})")
    name = stem + rng.choice(("有限公司",) * 8 + ("有限责任公司", "股份有限公司"))
    if kind == "branch":
        name += rng.choice((county, "第一", short_region)) + "分公司"
    return name


def _generate_house_number(rng: Random) -> str:
    return str(int(10 ** rng.uniform(0, 3.3)))


def _generate_toponym(rng: Random, corpus: Corpus) -> str:
    if rng.random() < BUILT_IN_STREET_PROBABILITY:
        return rng.choice(vocabulary.STREETS)
    _, divisions = rng.choice(corpus.towns)
    return divisions[-1][:2]


def _generate_address_details(rng: Random, corpus: Corpus) -> str:
    """Return the optional parts that follow a street address, from the building to the room."""
    letter, number = rng.choice("ABCDEFGHAB"), rng.randint(1, 32)
    brand = corpus.brands.sample_text(rng, rng.randint(2, 4))
    building = brand + rng.choice(vocabulary.BUILDING_TYPES)
    estate = f"{rng.choice(('', '土名'))}“{_generate_toponym(rng, corpus)}”"
    estate += rng.choice(("地段", "小区", "大厦"))
    blocks = (
        f"{number}幢",
        f"{number}栋",
        f"{letter}座",
        f"{number}号楼",
        f"{letter}{number}栋",
        f"{number}#",
        f"{letter}区",
        f"{''.join(rng.sample('ABCDEFGHJKLMNPQRSTW', 2))}{rng.choice('座栋区')}",
        "二期",
    )
    entrance = f"{rng.choice('123456一二东西ABC')}单元"
    floors = (f"{rng.randint(1, 32)}层", f"{rng.choice('一二三四五六')}{rng.choice('层楼')}")
    rooms = (
        f"{number}0{rng.randint(1, 9)}{rng.choice('室房号')}",
        f"{letter}-{_generate_house_number(rng)}",
        f"{number}-{_generate_house_number(rng)}号",
        f"{_generate_house_number(rng)}、{_generate_house_number(rng)}号商铺",
        "之一",
        f"{number}{letter}",
    )
    note = vary_punctuation(rng, f"({rng.choice(vocabulary.ADDRESS_NOTES)})")
    text = ""
    for probability, choices in (
        (0.4, (building,)),
        (0.05, (estate,)),
        (0.45, blocks),
        (0.15, (entrance,)),
        (0.3, floors),
        (0.5, rooms),
        (0.1, (note,)),
    ):
        if rng.random() < probability:
            text += rng.choice(choices)
    return text


def generate_address(rng: Random, corpus: Corpus, divisions: list[str]) -> str:
    """Return a village or street address in `divisions`, or one derived from the corpus."""
    region = "".join(divisions[rng.choice((0, 0, 1, -2)) : rng.choice((-1, None, None))])
    if rng.random() < VILLAGE_ADDRESS_PROBABILITY:
        village = f"{region}{_generate_toponym(rng, corpus)}村"
        group = f"{rng.choice('一二三四五六七八九十')}组"
        return village + rng.choice(("", group, f"{_generate_house_number(rng)}号", "村委会东侧"))
    road = _generate_toponym(rng, corpus) + rng.choice(_ROAD_TYPES)
    text = f"{region}{road}{_generate_house_number(rng)}号"
    if corpus.streets and rng.random() < CORPUS_STREET_PROBABILITY:
        text = re.sub(r"\d+", lambda _: _generate_house_number(rng), rng.choice(corpus.streets))
    return text + _generate_address_details(rng, corpus)


def format_financial_numerals(number: int) -> str:
    """Return `number` in financial numerals, such as 壹佰零伍. 0 gives an empty string."""
    for magnitude, unit in ((10**8, "亿"), (10**4, "万"), (1000, "仟"), (100, "佰"), (10, "拾")):
        if number >= magnitude:
            quotient, remainder = divmod(number, magnitude)
            zero = "零" if 0 < remainder < magnitude // 10 else ""
            return (
                format_financial_numerals(quotient)
                + unit
                + zero
                + format_financial_numerals(remainder)
            )
    return "壹贰叁肆伍陆柒捌玖"[number - 1] if number else ""


def generate_capital(rng: Random) -> str:
    """Return an amount of capital with its currency."""
    significand = rng.choice((1, 1, 2, 3, 5, 5, rng.randint(1, 99), rng.randint(1, 9999)))
    amount = significand * 10 ** rng.randint(0, 3)
    currency = rng.choice(("人民币",) * 12 + ("美元", "港元", "港币", "欧元", "日元"))
    if rng.random() < FINANCIAL_NUMERALS_PROBABILITY:
        text = format_financial_numerals(amount * rng.choice((10000,) * 9 + (100,)))
    else:
        decimals = rng.choice(("", "", "", ".0000", ".000000", ".00", f".{rng.randint(1, 99)}"))
        text = f"{amount}{decimals}万"
    if currency != "人民币":
        return rng.choice((f"{text}{currency}", f"{currency}{text}元整"))
    return rng.choice(_YUAN_TEMPLATES).format(text)


def format_date(day: date, style: str) -> str:
    """Format `day` with 年, 月 and 日.

    Args:
        day: The date.
        style: "padded" or "plain" for Arabic digits; otherwise the character that stands for
            zero among Chinese numerals.
    """
    if style == "padded":
        return f"{day.year}年{day.month:02}月{day.day:02}日"
    if style == "plain":
        return f"{day.year}年{day.month}月{day.day}日"
    numerals = style + "一二三四五六七八九"
    # One year in four uses the contracted forms of twenty and thirty.
    tens = ("", "十", "廿", "卅") if day.year % 4 == 0 else ("", "十", "二十", "三十")

    def format_number(number: int) -> str:
        return tens[number // 10] + (numerals[number % 10] if number % 10 else "")

    year = "".join(numerals[int(digit)] for digit in str(day.year))
    return f"{year}年{format_number(day.month)}月{format_number(day.day)}日"


def generate_term(rng: Random, start: date, date_style: str) -> str:
    """Return a fixed or indefinite business term that begins on `start`."""
    year_count = rng.choice((10, 20, 30, 50, rng.randint(1, 70)))
    end = start + timedelta(round(DAYS_PER_YEAR * year_count) - 1)
    template = rng.choice(_TERM_TEMPLATES)
    return template.format(format_date(start, date_style), format_date(end, date_style))


def _generate_scope_items(rng: Random, corpus: Corpus, max_count: int) -> str:
    count = rng.randint(1, max_count)
    if rng.random() < BUILT_IN_PHRASES_PROBABILITY:
        return ";".join(rng.sample(vocabulary.SCOPE_PHRASES, count))
    return rng.choice(";;、,").join(corpus.scope_phrases.sample_text(rng) for _ in range(count))


def generate_scope(rng: Random, corpus: Corpus) -> str:
    """Return a business scope, in the standardized wording or in free wording."""
    if rng.random() < STANDARDIZED_SCOPE_PROBABILITY:
        items = _generate_scope_items(rng, corpus, max_count=18) + rng.choice(("", "。"))
        sections = [f"一般项目:{items}{vocabulary.GENERAL_SCOPE_DISCLAIMER}"]
        if rng.random() < LICENSED_ITEMS_PROBABILITY:
            approval = rng.choice(("相关部门批准文件或许可证件", "审批结果"))
            disclaimer = vocabulary.LICENSED_SCOPE_DISCLAIMER.format(approval)
            index = rng.randint(0, 1)
            items = _generate_scope_items(rng, corpus, max_count=4)
            sections.insert(index, f"许可项目:{items}{disclaimer}")
        return vary_punctuation(rng, "".join(sections))
    if corpus.scopes and rng.random() < CORPUS_SCOPE_PROBABILITY:
        return "".join(rng.choice(corpus.scopes).split())
    terminator = rng.choice(("",) * 8 + ("***", "**", "※", "#", "〓", "■"))
    items = _generate_scope_items(rng, corpus, max_count=12)
    return vary_punctuation(rng, f"{items}。{rng.choice(vocabulary.SCOPE_DISCLAIMERS)}{terminator}")


def generate_entity(
    rng: Random, corpus: Corpus, kind: str = "company", is_old_form: bool = False
) -> Entity:
    """Return a fictitious business.

    Args:
        rng: The only source of randomness.
        corpus: The text to draw from.
        kind: One of `ENTITY_KINDS`.
        is_old_form: Whether to use the dates and the wording of licenses before 2014.
    """
    county_code, divisions = rng.choice(corpus.towns)
    if is_old_form:
        date_style = rng.choice(("〇", "〇", "〇", "零", "0", "padded", "plain"))
    else:
        date_style = rng.choice(("padded",) * 4 + ("plain",))
    range_days = OLD_ESTABLISHED_RANGE_DAYS if is_old_form else ESTABLISHED_RANGE_DAYS
    established = EARLIEST_ESTABLISHED_DATE + timedelta(rng.randint(0, range_days))
    company_type = rng.choice(vocabulary.COMPANY_TYPES)
    company_types = (company_type,) * 15 + (f"法人商事主体【{company_type}】",)
    types = company_types if kind == "company" else _NON_COMPANY_TYPES[kind]
    representative = generate_person_name(rng, corpus)
    if kind == "partnership" and rng.random() < DELEGATE_PROBABILITY:
        partner = generate_business_name(rng, corpus, divisions, "company")
        representative = partner + vary_punctuation(rng, f"(委派代表:{representative})")
    fields = {
        "credit_code": generate_credit_code(rng, county_code, kind),
        "registration_number": generate_registration_number(rng, county_code),
        "name": generate_business_name(rng, corpus, divisions, kind),
        "type": vary_punctuation(rng, rng.choice(types)),
        "legal_representative": representative,
        "registered_capital": generate_capital(rng),
        "paid_in_capital": generate_capital(rng),
        "established": format_date(established, date_style),
        "term": generate_term(rng, established, date_style),
        "address": generate_address(rng, corpus, divisions),
        "business_scope": generate_scope(rng, corpus),
        "composition": rng.choice(("个人经营", "个人经营", "家庭经营")),
    }
    issue_delay_days = rng.choice((0, rng.randint(0, MAX_ISSUE_DELAY_DAYS)))
    fields["issued"] = format_date(established + timedelta(issue_delay_days), date_style)
    agencies = ("工商行政管理局",) if is_old_form else ("市场监督管理局",) * 2 + ("行政审批局",)
    return Entity(kind, divisions[-2] + rng.choice(agencies), fields)
