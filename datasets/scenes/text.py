"""The text of scenes: word sequences, shop names, numbers, English and the names in seals."""

import string
from pathlib import Path
from random import Random

from datasets.input_files import DatasetError
from datasets.rendering.fonts import FontCollection
from datasets.scenes.asset_names import CHINESE_WORDS_FILE, ENGLISH_WORDS_FILE
from datasets.text.corpus import Corpus, WeightedSampler
from datasets.text.corpus_files import CorpusFiles
from datasets.text.sampler import TextSampler

# Replaces a text of which no character is supported.
FALLBACK_TEXT = "店"
WORD_COUNT_EXPONENT = 0.75
# Per word of a sentence.
PUNCTUATION_PROBABILITY, NUMBER_PROBABILITY = 0.13, 0.04
# Without numbers between English words, a recognizer learns to read 10 there as "lo".
ENGLISH_NUMBER_PROBABILITY = 0.12
SIGN_CATEGORY_WEIGHTS = {
    "words": 42, "offer": 8, "list": 6, "brand": 12, "sentence": 8, "number": 6, "english": 11,
    "license": 7,
}  # fmt: skip
BILINGUAL_SIGN_PROBABILITY = 0.15
SIGN_CAPACITY_CHARACTERS = 12
# The remaining seals name a company.
AUTHORITY_SEAL_PROBABILITY = 0.8
# Cumulative probabilities of the regions that are not administrative divisions.
ZONE_THRESHOLD, INVENTED_REGION_THRESHOLD = 0.12, 0.3

_PUNCTUATION = "，，，，，，。。。、、、、“”：；（）！？/·-"
_UNITS = ("ml", "g", "kg", "km", "cm", "m", "W", "V", "折", "米", "号", "件", "楼", "万")
_ZONE_TYPES = (
    "经济技术开发区", "高新技术产业开发区", "经济开发区", "工业园区", "新区", "高新区", "综合保税区",
)  # fmt: skip
_AUTHORITY_TYPES = (
    *["市场监督管理局"] * 5, *["工商行政管理局"] * 3, "行政审批局", "行政审批服务局",
    "工商和质量监督管理局", "市场和质量监督管理局", "工商行政管理局{}分局", "市场监督管理局{}分局",
)  # fmt: skip


def _generate_integer(rng: Random) -> str:
    return str(int(10 ** rng.uniform(0, 4)))


def generate_number(rng: Random) -> str:
    """Return a phone number, a price, a quantity, a date, a time, a code or an invoice's cipher row."""
    digits = "".join(rng.choices(string.digits, k=20))
    amount = 10 ** rng.uniform(0, 6)
    letters = "".join(rng.choices(string.ascii_uppercase, k=8))
    times = [f"{rng.randrange(24):02}:{rng.randrange(60):02}" for _ in range(2)]
    candidates = (
        f"1{digits[:10]}",
        f"电话：0{digits[:3]}-{digits[3:11]}",
        f"¥{amount:.2f}",
        f"{amount:,.2f}",
        f"{int(amount) % 1000}元",
        digits[: rng.randint(1, 20)],
        f"{rng.randint(1, 99)}%",
        f"No.{digits[:8]}",
        f"{rng.randint(1990, 2030)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
        f"{int(amount) % 1000}{rng.choice(('', '.' + digits[0]))}{rng.choice(_UNITS)}",
        rng.choice((times[0], "-".join(times), f"{times[0]}:{rng.randrange(60):02}")),
        f"{rng.randint(1990, 2030)}年{rng.randint(1, 12):02}月{rng.randint(1, 28):02}日",
        letters[: rng.randint(1, 4)] + rng.choice(("", "-")) + digits[: rng.randint(2, 6)],
        "".join(rng.choices(letters + digits, k=rng.randint(4, 18))),
        "".join(rng.choices(string.digits + "<>*+-/", k=27)),
    )
    return rng.choice(candidates)


class SceneTextSampler:
    """Samples general text from the word lists in `assets_directory`, and from `corpus`.

    Raises:
        FileNotFoundError: `assets_directory` has no word list.
        DatasetError: A word list is invalid, or has no usable word.
    """

    def __init__(
        self, assets_directory: Path, corpus: Corpus, charset: str, fonts: FontCollection
    ) -> None:
        files = CorpusFiles(assets_directory, (CHINESE_WORDS_FILE, ENGLISH_WORDS_FILE))
        characters = frozenset(charset)
        word_counts = [
            (word.rstrip(), count)
            for word, count in files.read_counts(CHINESE_WORDS_FILE)
            if count and characters.issuperset(word.rstrip())
        ]
        self._english_words = files.read_lines(ENGLISH_WORDS_FILE)
        if not word_counts or not self._english_words:
            path = assets_directory / (ENGLISH_WORDS_FILE if word_counts else CHINESE_WORDS_FILE)
            raise DatasetError(f"{path}: the file is missing, or has no word within the charset")
        self._words = WeightedSampler(word_counts, WORD_COUNT_EXPONENT)
        self._sign_categories = WeightedSampler(SIGN_CATEGORY_WEIGHTS.items())
        self._corpus, self._license_text = corpus, TextSampler(corpus, charset, fonts)

    def filter_text(self, text: str) -> str:
        """Return the characters of `text` that can be rendered and labeled, or FALLBACK_TEXT."""
        return self._license_text.filter_text(text) or FALLBACK_TEXT

    def sample_words(self, rng: Random, word_count: int = 1) -> str:
        """Return `word_count` Chinese words, concatenated."""
        return self._words.sample_text(rng, word_count)

    def sample_english_words(self, rng: Random, max_word_count: int) -> list[str]:
        """Return from 1 to `max_word_count` English words and numbers."""
        return [
            _generate_integer(rng)
            if rng.random() < ENGLISH_NUMBER_PROBABILITY
            else rng.choice(self._english_words)
            for _ in range(rng.randint(1, max_word_count))
        ]

    def sample_sentence(self, rng: Random, word_count: int) -> str:
        """Return `word_count` Chinese words with occasional punctuation and numbers."""
        parts = []
        for _ in range(word_count):
            parts.append(self.sample_words(rng))
            if rng.random() < PUNCTUATION_PROBABILITY:
                parts.append(rng.choice(_PUNCTUATION))
            elif rng.random() < NUMBER_PROBABILITY:
                parts.append(_generate_integer(rng))
        return "".join(parts)

    def sample_sign_text(self, rng: Random) -> str:
        """Return the text of one line of a sign."""
        match self._sign_categories.sample_text(rng):
            case "words":
                return self.sample_words(rng, rng.randint(1, 4))
            case "offer":
                words = self.sample_words(rng, rng.randint(1, 2))
                number = _generate_integer(rng)[:2] + rng.choice(("", "", ".5", ".9"))
                return words + number + rng.choice((*_UNITS, "元", self.sample_words(rng)))
            case "list":
                items = [self.sample_words(rng) for _ in range(rng.randint(2, 3))]
                return rng.choice("··、、/-").join(items)
            case "brand":
                brand = self._corpus.brands.sample_text(rng, rng.randint(1, 3))
                return brand + self.sample_words(rng, rng.randint(0, 2))
            case "sentence":
                return self.sample_sentence(rng, rng.randint(3, 10))
            case "number":
                return generate_number(rng)
            case "english":
                text = " ".join(self.sample_english_words(rng, 3))
                text = rng.choice((text, text.upper(), text.upper(), text.title()))
                is_bilingual = rng.random() < BILINGUAL_SIGN_PROBABILITY
                return text + self.sample_words(rng) if is_bilingual else text
        return self._license_text.sample_line(rng, SIGN_CAPACITY_CHARACTERS)[1]

    def sample_seal_text(self, rng: Random) -> str:
        """Return the name of a registration authority or, if the corpus has any, of a company."""
        corpus = self._corpus
        if rng.random() >= AUTHORITY_SEAL_PROBABILITY and corpus.company_names:
            return rng.choice(corpus.company_names)
        divisions = rng.choice(corpus.towns)[1]
        province, city, county = divisions[0], divisions[1], divisions[-2]
        region = rng.choice((city, county, county, "".join(divisions[1:-1]), province))
        variate = rng.random()
        if variate < ZONE_THRESHOLD:
            region = city.removesuffix("市") + rng.choice(_ZONE_TYPES)
        elif variate < INVENTED_REGION_THRESHOLD:
            region = corpus.brands.sample_text(rng, rng.randint(1, 2)) + rng.choice("市县区")
        authority_type = rng.choice(_AUTHORITY_TYPES)
        branch_county = rng.choice(corpus.towns)[1][-2]
        return region + authority_type.format(branch_county[:2])
