"""The parsing of an address against the gazetteer's hierarchy."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cache

from license_ocr.extraction import gazetteer
from license_ocr.extraction.gazetteer import Division, Level

_DIVISION_SUFFIX = re.compile("[省市区县]")
_TOWN_SUFFIX = re.compile("街道办事处|办事处|街道办?|[镇乡]")
# 街 abbreviates 街道, but it also ends the names of streets, which the gazetteer lacks.
_SHORT_TOWN_SUFFIX = re.compile(f"{_TOWN_SUFFIX.pattern}|街")
_VILLAGE_SUFFIX = re.compile("村委会|居委会|社区|村")
# After a stem, these show that it names a road and not the division: 南京路, 中山北路.
_ROAD_SUFFIX = re.compile("[东南西北中]?(?:路|街(?!道)|大道|大街)")
# A unit that the gazetteer lacks, such as a development zone or a town that has been merged.
_UNLISTED_COUNTY = re.compile("[^镇乡村路街道号0-9]{2,12}?区")
_UNLISTED_TOWN = re.compile("[^村路号0-9]{2,4}?(?:街道办事处|街道|[镇乡])")
_MAX_NAME_LENGTH = 15
# A shorter name with one character replaced says too little about the real one.
_MIN_CORRECTED_STEM_LENGTH = 2


@dataclass
class AddressMatch:
    """The result of parsing an address from its start.

    Attributes:
        text: The address.
        position: The length of the parsed prefix.
        codes: The codes of the smallest division, down to a county, that the prefix names.
        name_count: The number of real names in the prefix, each one within the previous one.
        corrections: The (index, character) substitutions that would turn an unknown name into a
            real one.
    """

    text: str
    position: int = 0
    codes: tuple[str, ...] = ()
    name_count: int = 0
    corrections: list[tuple[int, str]] = field(default_factory=list)

    def iter_stems(self, suffix: re.Pattern[str]) -> Iterator[tuple[str, int]]:
        """Yield each text at `position` that `suffix` follows, and the end of that suffix."""
        for stop in range(self.position + _MAX_NAME_LENGTH, self.position, -1):
            if match := suffix.match(self.text, stop):
                yield self.text[self.position : stop], match.end()

    def consume_name(self, stems: Collection[str], suffix: re.Pattern[str]) -> str | None:
        """Advance past one of `stems` and its `suffix`, and return the stem, if there is one."""
        for stem, end in self.iter_stems(suffix):
            # The gazetteer cannot tell whether 村 in 李村社区 is part of the stem.
            if stem in stems or stem.removesuffix("村") in stems:
                self.position, self.name_count = end, self.name_count + 1
                return stem
        return None

    def add_corrections(self, stems: Collection[str], suffix: re.Pattern[str]) -> None:
        """Record each of `stems` that differs in one character from the name at `position`."""
        for printed, _ in self.iter_stems(suffix):
            if len(printed) < _MIN_CORRECTED_STEM_LENGTH:
                continue
            for stem in stems:
                # With one difference, one of the two ends is unchanged.
                if len(stem) == len(printed) and (stem[0] == printed[0] or stem[-1] == printed[-1]):
                    indices = [i for i, character in enumerate(stem) if character != printed[i]]
                    if len(indices) == 1:
                        self.corrections.append((self.position + indices[0], stem[indices[0]]))

    def skip_pattern(self, pattern: re.Pattern[str]) -> None:
        """Advance past `pattern` if it matches at `position`."""
        if match := pattern.match(self.text, self.position):
            self.position = match.end()


def _get_subdivisions(codes: Collection[str]) -> list[Division]:
    return [
        division
        for code in codes
        for division in gazetteer.get_descendants(code)
        if division.code != code
    ]


@cache
def _index_divisions_by_prefix() -> dict[str, list[Division]]:
    """Return the divisions by the first two characters of their names."""
    index: dict[str, list[Division]] = {}
    for division in gazetteer.load_divisions():
        index.setdefault(division.name[:2], []).append(division)
    return index


def _consume_division(match: AddressMatch, region_code: str) -> bool:
    """Advance past the name of a division within `match.codes`. Return False if there is none."""
    remainder = match.text[match.position :]
    divisions = [
        division
        for parent_code in match.codes or [gazetteer.NATION_CODE]
        for division in _index_divisions_by_prefix().get(remainder[:2], ())
        if division.code.startswith(parent_code) and division.code != parent_code
    ]
    lengths = {}
    for division in divisions:
        stem = division.stem
        # The stem of a distant county is more probably an ordinary word.
        is_plausible = division.level < Level.COUNTY or division.code.startswith(
            match.codes or region_code[: Level.PROVINCE] or ()
        )
        if remainder.startswith(division.name):
            lengths[division] = len(division.name)
        elif (
            is_plausible
            and remainder.startswith(stem)
            and not _ROAD_SUFFIX.match(remainder, len(stem))
        ):
            lengths[division] = len(stem)
    if not lengths:
        return False
    length = max(lengths.values())
    codes = [division.code for division in lengths if lengths[division] == length]
    # Many counties share a name, and the credit code tells them apart.
    for prefix in (region_code[: Level.PREFECTURE], region_code[: Level.PROVINCE], ""):
        if nearby_codes := [code for code in codes if code.startswith(prefix)]:
            break
    level = min(map(len, nearby_codes))
    match.codes = tuple(dict.fromkeys(code for code in nearby_codes if len(code) == level))
    match.position += length
    match.name_count += 1
    return True


def _match_divisions(match: AddressMatch, region_code: str) -> None:
    while _consume_division(match, region_code):
        pass
    scope = match.codes or [region_code[: Level.PROVINCE]]
    if next(match.iter_stems(_DIVISION_SUFFIX), None):
        stems = {division.name[:-1] for division in _get_subdivisions(scope)}
        match.add_corrections(stems, _DIVISION_SUFFIX)


def _match_town_and_village(match: AddressMatch, region_code: str) -> None:
    # In a municipality such as 北京市, a province's code is followed directly by counties.
    codes = [code for code in match.codes or [region_code] if len(code) > Level.PROVINCE]
    towns = [town for code in codes for town in gazetteer.get_towns(code)]
    town_stems = {town.stem for town in towns}
    stem = match.consume_name(town_stems, _SHORT_TOWN_SUFFIX)
    if stem is None:
        match.skip_pattern(_UNLISTED_COUNTY)
        stem = match.consume_name(town_stems, _SHORT_TOWN_SUFFIX)
    if stem is None:
        match.add_corrections(town_stems, _TOWN_SUFFIX)
        match.skip_pattern(_UNLISTED_TOWN)
    if not _VILLAGE_SUFFIX.search(match.text, match.position):
        return
    # Villages are often transferred, so one in another town of the county is real too.
    villages = {village for town in towns for village in town.villages.split()}
    if match.consume_name(villages, _VILLAGE_SUFFIX) is None:
        own_towns = [town for town in towns if town.stem == stem] or towns
        villages = {village for town in own_towns for village in town.villages.split()}
        match.add_corrections(villages, _VILLAGE_SUFFIX)


def match_address(text: str, region_code: str = "") -> AddressMatch:
    """Parse the province, prefecture, county, town and village at the start of an address.

    Args:
        text: The address. It may omit any level.
        region_code: The division code in the credit code, or "". It stands in for the levels that
            `text` omits, and never overrides those that it names.
    """
    match = AddressMatch(text)
    region_code = gazetteer.trim_code(region_code)
    _match_divisions(match, region_code)
    _match_town_and_village(match, region_code)
    return match


def get_local_codes(address: str, region_code: str) -> list[str]:
    """Return the codes of the divisions that `address` names, and `region_code` if it is set."""
    codes = [*match_address(address, region_code).codes, gazetteer.trim_code(region_code)]
    return [code for code in dict.fromkeys(codes) if code]
