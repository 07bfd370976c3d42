"""The grammar of registration authorities: a region, an agency, and possibly a branch.

Each function returns texts with their prior costs, in nats.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import cache

from license_ocr.extraction import gazetteer
from license_ocr.extraction.gazetteer import Division, Level

type Costs = dict[str, float]

AGENCY_COSTS: Costs = {
    "市场监督管理局": 0,
    "工商行政管理局": 0,
    "行政审批局": 1,
    "行政审批服务局": 2,
    **dict.fromkeys(
        (
            "市场监管局",
            "工商局",
            "审批服务管理局",
            "行政审批服务管理局",
            "行政审批和政务服务局",
            "政务服务管理办公室",
            "政务服务管理局",
            "数据局",
            "市场监督管理委员会",
            "市场和质量监督管理局",
            "市场和质量监督管理委员会",
            "工商和质量监督管理局",
            "工商质量技术监督局",
            "工商管理和质量技术监督局",
            "工商行政管理和质量技术监督局",
            "食品药品工商质量监督管理局",
            "食品药品和工商质量监督管理局",
            "食品药品工商质监局",
        ),
        4,
    ),
}
_ZONES = (
    "高新区",
    "开发区",
    "经济开发区",
    "经济技术开发区",
    "高新技术产业开发区",
    "国家高新技术产业开发区",
    "工业园区",
    "保税区",
    "自由贸易试验区",
)
_COMMITTEES = ("管委会", "管理委员会")
BRANCH_SUFFIX = "分局"

# By how closely a division is related to those in the address and the credit code.
_LOCAL_COST_NATS, _PREFECTURE_COST_NATS, _PROVINCE_COST_NATS, _DISTANT_COST_NATS = 0, 3, 5, 7
_UNUSUAL_FORM_COST_NATS = 2
# A division without its suffix, which is more often a suffix that was not recognized.
_STEM_COST_NATS = 4
_ZONE_COST_NATS = 3
_BRANCH_COST_NATS = 1


def _get_location_cost(code: str, local_codes: Collection[str]) -> float:
    if any(local_code.startswith(code) for local_code in local_codes):
        return _LOCAL_COST_NATS
    for level, cost in (
        (Level.PREFECTURE, _PREFECTURE_COST_NATS),
        (Level.PROVINCE, _PROVINCE_COST_NATS),
    ):
        if any(local_code[:level] == code[:level] for local_code in local_codes):
            return cost
    return _DISTANT_COST_NATS


def _get_parents(division: Division) -> Sequence[Division]:
    """Return the prefecture of a county, or else the province, under each of its names."""
    if division.level is Level.PROVINCE:
        return ()
    is_county = division.level is Level.COUNTY
    prefectures = gazetteer.get_divisions(division.code[: Level.PREFECTURE]) if is_county else ()
    return prefectures or gazetteer.get_divisions(division.code[: Level.PROVINCE])


def _iter_region_forms(division: Division) -> Iterator[tuple[str, float]]:
    """Yield the ways in which the name of an authority starts with `division`."""
    name, parents = division.name, _get_parents(division)
    # An urban district is named with its city, and any other division on its own.
    is_district = division.level is Level.COUNTY and name.endswith("区")
    yield name, _UNUSUAL_FORM_COST_NATS * is_district
    if division.level is Level.PREFECTURE:
        yield division.stem, _STEM_COST_NATS
    for parent in parents:
        if name.startswith(parent.stem) and name != parent.stem + name[-1]:
            continue  # A zone such as 苏州工业园区 contains the name of its city.
        yield parent.name + name, _UNUSUAL_FORM_COST_NATS * (not is_district)
        yield parent.name + division.stem, _STEM_COST_NATS
        if is_district:
            yield parent.stem + name, _UNUSUAL_FORM_COST_NATS
    if division.level is Level.COUNTY:
        for province in gazetteer.get_divisions(division.code[: Level.PROVINCE]):
            yield province.name + name, _UNUSUAL_FORM_COST_NATS * (1 + is_district)


@cache
def _get_region_forms(division: Division) -> tuple[tuple[str, float], ...]:
    return tuple(_iter_region_forms(division))


def _iter_zone_forms(
    division: Division, local_codes: Collection[str]
) -> Iterator[tuple[str, float]]:
    """Yield the development zones that may be named after `division`."""
    # A zone that is administered together with a district names it in brackets.
    districts = [
        f"({county.name})"
        for code in local_codes
        if len(code) == Level.COUNTY and code[: Level.PREFECTURE] == division.code
        for county in gazetteer.get_divisions(code)
    ]
    for zone in _ZONES:
        yield division.stem + zone, _ZONE_COST_NATS
        yield division.name + zone, _ZONE_COST_NATS + _UNUSUAL_FORM_COST_NATS
        for ending in (*_COMMITTEES, *districts):
            yield division.stem + zone + ending, _ZONE_COST_NATS + _UNUSUAL_FORM_COST_NATS


@cache
def _index_divisions() -> dict[str, list[Division]]:
    """Return the divisions by the first character of their names."""
    index: dict[str, list[Division]] = {}
    for division in gazetteer.load_divisions():
        index.setdefault(division.name[0], []).append(division)
    return index


def _find_divisions(bigrams: Collection[str]) -> list[Division]:
    """Return the divisions whose names start with one of `bigrams`."""
    return [
        division
        for character in sorted({bigram[0] for bigram in bigrams})
        for division in _index_divisions().get(character, ())
        if division.name[:2] in bigrams
    ]


def _get_local_divisions(local_codes: Collection[str]) -> list[Division]:
    """Return the provinces and the prefectures of `local_codes`, and the counties in those."""
    divisions: list[Division] = []
    for code in local_codes:
        province = gazetteer.get_divisions(code[: Level.PROVINCE])
        is_municipality = any(division.name.endswith("市") for division in province)
        if is_municipality or len(code) > Level.PROVINCE:
            level = Level.PROVINCE if is_municipality else Level.PREFECTURE
            divisions += gazetteer.get_descendants(code[:level])
        divisions += province
    return divisions


def list_regions(
    local_codes: Collection[str], bigrams: Collection[str]
) -> dict[str, tuple[float, Division]]:
    """Return the regions that may start the name, each with its cost and its division.

    Args:
        local_codes: The division codes that the address and the credit code imply.
        bigrams: The pairs of adjacent characters that may be printed. Distant divisions and zones
            are listed only if one of these suggests them.
    """
    other_divisions = _find_divisions(bigrams)
    has_zone = any(bigram in zone for bigram in bigrams for zone in _ZONES)
    regions: dict[str, tuple[float, Division]] = {}
    for division in dict.fromkeys([*_get_local_divisions(local_codes), *other_divisions]):
        location_cost = _get_location_cost(division.code, local_codes)
        forms = _get_region_forms(division)
        if has_zone and (location_cost == _LOCAL_COST_NATS or division in other_divisions):
            forms += tuple(_iter_zone_forms(division, local_codes))
        for text, form_cost in forms:
            if text not in regions or location_cost + form_cost < regions[text][0]:
                regions[text] = location_cost + form_cost, division
    return regions


def list_branches(division: Division, local_codes: Collection[str]) -> Costs:
    """Return the branches that an agency of `division` may have, such as 朝阳分局."""
    if division.level is Level.COUNTY:
        return {}
    costs = dict.fromkeys(_ZONES, float(_ZONE_COST_NATS + _UNUSUAL_FORM_COST_NATS))
    for county in _get_local_divisions([division.code]):
        if county.level is Level.COUNTY and county.code.startswith(division.code):
            cost = min(_get_location_cost(county.code, local_codes), _PREFECTURE_COST_NATS)
            for name, form_cost in ((county.stem, 0), (county.name, _UNUSUAL_FORM_COST_NATS)):
                costs[name] = min(cost + form_cost, costs.get(name, cost + form_cost))
    return {name + BRANCH_SUFFIX: cost + _BRANCH_COST_NATS for name, cost in costs.items()}
