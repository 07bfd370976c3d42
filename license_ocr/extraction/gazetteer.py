"""The administrative divisions of China, from provinces down to villages.

gazetteer.zip has one table of the divisions down to counties, and one table of towns and villages
for each prefecture, which is read on first use. `training.gazetteer` describes the columns.
"""

import io
import re
import zipfile
from bisect import bisect_left
from collections.abc import Sequence
from enum import IntEnum
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

GAZETTEER_PATH = Path(__file__).parents[1] / "data" / "gazetteer.zip"
DIVISIONS_TABLE = "divisions"
# Two bytes per character compress better than the three of UTF-8.
TABLE_ENCODING = "utf-16-be"
NATION_CODE = ""

_DIVISION_SUFFIX = re.compile(
    "(?<=..)(?:(?:壮族|回族|维吾尔)?自治区|特别行政区|地区|新区|[省市区县旗盟])$"
)


class Level(IntEnum):
    """The level of a division. The value is the number of significant digits in its code."""

    PROVINCE = 2
    PREFECTURE = 4
    COUNTY = 6


class Division(NamedTuple):
    """A current or former province, prefecture or county.

    Attributes:
        code: The significant digits of its GB/T 2260 code, so an ancestor's code is a prefix.
        name: Its full name, such as 朝阳区.
        successors: For a former division, the space-separated codes that now cover its area.
    """

    code: str
    name: str
    successors: str = ""

    @property
    def level(self) -> Level:
        """The level that `code` implies."""
        return Level(len(self.code))

    @property
    def stem(self) -> str:
        """The name without its generic suffix, such as 朝阳."""
        return _DIVISION_SUFFIX.sub("", self.name)


class Town(NamedTuple):
    """A township-level division.

    Attributes:
        county_code: The code of its county.
        stem: Its name without 镇, 乡 or 街道.
        villages: The space-separated names of its villages, without 村 or 社区.
    """

    county_code: str
    stem: str
    villages: str


@cache
def _open_archive() -> zipfile.ZipFile:
    # An in-memory copy has no file offset that forked workers could share.
    return zipfile.ZipFile(io.BytesIO(GAZETTEER_PATH.read_bytes()))


def _read_table(name: str) -> list[list[str]]:
    archive = _open_archive()
    if name not in archive.NameToInfo:
        return []
    return [line.split("\t") for line in archive.read(name).decode(TABLE_ENCODING).splitlines()]


@cache
def load_divisions() -> tuple[Division, ...]:
    """Return all divisions down to counties, sorted by code."""
    return tuple(map(Division._make, _read_table(DIVISIONS_TABLE)))


def get_descendants(code: str) -> Sequence[Division]:
    """Return the divisions whose codes start with `code`, including those that have it."""
    divisions = load_divisions()
    start, stop = (bisect_left(divisions, (key,)) for key in (code, code + "~"))
    return divisions[start:stop]


def get_divisions(code: str) -> Sequence[Division]:
    """Return the divisions that have `code`. There are several if it was renamed."""
    divisions = load_divisions()
    start, stop = (bisect_left(divisions, (key,)) for key in (code, code + " "))
    return divisions[start:stop]


def trim_code(code: str) -> str:
    """Return the significant digits of a six-digit division `code`: 4403 for 440300."""
    return code.removesuffix("00").removesuffix("00") if code[4:] == "00" else code


def get_current_codes(code: str) -> set[str]:
    """Return `code` and the codes of its successors."""
    return {code, *(other for item in get_divisions(code) for other in item.successors.split())}


@lru_cache(maxsize=32)
def _load_towns(prefecture_code: str) -> tuple[Town, ...]:
    return tuple(map(Town._make, _read_table(prefecture_code)))


def get_towns(code: str) -> list[Town]:
    """Return the current towns in the area of the prefecture or the county with `code`."""
    return [
        town
        for current_code in sorted(get_current_codes(code))
        for town in _load_towns(current_code[: Level.PREFECTURE])
        if town.county_code.startswith(current_code)
    ]
