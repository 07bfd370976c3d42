"""Sampling of the text of generated lines."""

import string
from random import Random

from crnn_tf.charset import normalize_character
from datasets.input_files import DatasetError
from datasets.rendering.fonts import FontCollection
from datasets.text import entities, vocabulary
from datasets.text.confusables import ConfusableIndex
from datasets.text.corpus import Corpus, WeightedSampler
from license_ocr.schema.fields import TITLES

# Formulaic text is learned quickly, so unpredictable text has the larger weights.
CATEGORY_WEIGHTS = {
    "name": 14, "address": 17, "scope": 14, "person": 9, "code": 7, "dates": 4, "issued": 5,
    "capital": 2, "type": 1.2, "label": 3, "label_and_value": 1.5, "title": 0.7, "form": 3.5,
    "latin": 2, "common_characters": 9, "any_characters": 8, "empty": 0.7,
}  # fmt: skip
# The last characters of a value, as when it wraps onto another line.
WRAPPED_TAIL_PROBABILITY = 0.08
# Substituted characters teach the network to rely on pixels rather than on context.
SUBSTITUTION_PROBABILITY = 0.22
CONFUSABLE_SUBSTITUTE_PROBABILITY = 0.5
RARE_SUBSTITUTE_PROBABILITY = 0.4
CORPUS_NAME_PROBABILITY = 0.65
CORPUS_SCOPE_PROBABILITY = 0.5
LETTERED_ADDRESS_PROBABILITY, DIGIT_TO_LETTER_PROBABILITY = 0.2, 0.25
NOTICE_PROBABILITY = 0.3
URL_PROBABILITY = 0.2
OLD_FORM_PROBABILITY = 0.25
# The count added for each GB 2312 level 1 character, and the exponent applied to all counts.
COMMON_CHARACTER_COUNT, CHARACTER_COUNT_EXPONENT = 40, 0.3
# A character and a look-alike to substitute for it.
MIN_COMMON_CHARACTER_COUNT = 2

_FIRST_HAN, _LAST_HAN = "\u4e00", "\u9fff"
# The lead bytes of the 3,755 characters of GB 2312 level 1.
_LEVEL_ONE_LEAD_BYTES = frozenset(bytes([byte]) for byte in range(0xB0, 0xD8))
_NOTICES = (
    *vocabulary.QR_CAPTIONS,
    *vocabulary.NOTICES,
    *vocabulary.OLD_NOTICES,
    vocabulary.REGISTRY_URL_NOTICE,
    vocabulary.PUBLISHER_NOTICE,
    vocabulary.OLD_PUBLISHER_NOTICE,
    vocabulary.ANNUAL_REPORT_NOTICE,
)
_FORM_SEPARATORS = ("",) * 4 + (*"：，。、/□（）？", "1.", *"《》")
_LATIN_ALPHABETS = (
    string.ascii_lowercase,
    string.ascii_uppercase,
    string.digits + string.ascii_letters + string.punctuation,
    "0123456789.-:/%,",
)
# The entity fields from which each remaining category takes its text.
_CATEGORY_FIELDS = {
    "dates": ("established", "term", "term"),
    "issued": ("issued",),
    "capital": ("registered_capital",),
    "type": ("type",) * 6 + ("composition",),
}


def generate_domain_name(rng: Random) -> str:
    """Return a random domain name, as printed in footers and watermarks."""
    host = "".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 10)))
    text = rng.choice(("www.{}.gov.cn", "{}.gov.cn/", "www.{}.com", "{}.com.cn")).format(host)
    return rng.choice((text, text, text.capitalize(), text.upper()))


def _generate_code(rng: Random, county_code: str) -> str:
    credit_code = entities.generate_credit_code(rng, county_code, rng.choice(entities.ENTITY_KINDS))
    registration_number = entities.generate_registration_number(rng, county_code)
    serial_number = entities.generate_digits(rng, 18)
    code = rng.choice((credit_code,) * 3 + (registration_number, serial_number))
    return code + rng.choice(("",) * 12 + ("(1/1)", " (1-1)", "（2-1）"))


def _generate_latin_words(rng: Random) -> str:
    alphabet = rng.choice(_LATIN_ALPHABETS)
    words = []
    for _ in range(rng.randint(1, 4)):
        real_word = rng.choice(vocabulary.LATIN_WORDS)
        random_word = "".join(rng.choices(alphabet, k=rng.randint(2, 9)))
        words.append(rng.choice((real_word, random_word)))
    return " ".join(words)


class TextSampler:
    """Samples line texts that `fonts` can render and `charset` can encode.

    Raises:
        DatasetError: `charset` has too few common Chinese characters.
    """

    def __init__(self, corpus: Corpus, charset: str, fonts: FontCollection) -> None:
        self.corpus = corpus
        self._charset = frozenset(charset)
        self._renderable = fonts.characters
        self._characters = [
            character for character in charset if character in self._renderable and character != " "
        ]
        level_one = [
            character
            for character in self._characters
            if character >= _FIRST_HAN
            and character.encode("gb2312", "ignore")[:1] in _LEVEL_ONE_LEAD_BYTES
        ]
        if len(level_one) < MIN_COMMON_CHARACTER_COUNT:
            raise DatasetError(
                f"generated lines need a charset with at least {MIN_COMMON_CHARACTER_COUNT} "
                f"Chinese characters of GB 2312 level 1, got {len(level_one)}"
            )
        counts: list[tuple[str, float]] = [
            *((character, COMMON_CHARACTER_COUNT) for character in level_one),
            *corpus.character_counts.items(),
        ]
        self._common_characters = WeightedSampler(counts, CHARACTER_COUNT_EXPONENT)
        self._confusables = ConfusableIndex(fonts.sample_face(Random(0), "song"), level_one)
        self._categories = WeightedSampler(CATEGORY_WEIGHTS.items())

    def sample_line(self, rng: Random, capacity: int) -> tuple[str, str]:
        """Return a key of `CATEGORY_WEIGHTS` and a text of that category.

        Args:
            rng: The only source of randomness.
            capacity: The number of full-width characters that fit. A longer text is cut at a
                random offset, to at most twice as many, since some may be half-width.
        """
        category = self._categories.sample_text(rng)
        text = self._generate_text(rng, category)
        if (max_start := len(text) - capacity) > 0 and category != "issued":
            start = rng.choice((0, rng.randint(0, max_start), max_start))
            text = text[start : start + 2 * capacity]
        may_wrap = category in ("name", "address", "scope")
        if may_wrap and rng.random() < WRAPPED_TAIL_PROBABILITY:
            text = text[-rng.randint(1, 3) :]
        elif (may_wrap or category == "type") and text and rng.random() < SUBSTITUTION_PROBABILITY:
            index = rng.randrange(len(text))
            substitute = self._sample_substitute(rng, category, text[index])
            text = text[:index] + substitute + text[index + 1 :]
        return category, self.filter_text(text)

    def filter_text(self, text: str) -> str:
        """Return `text` without the characters that the fonts or the charset lack, stripped."""
        return "".join(filter(self._is_supported, text)).strip()

    def _is_supported(self, character: str) -> bool:
        return character in self._renderable and normalize_character(character) in self._charset

    def _sample_substitute(self, rng: Random, category: str, character: str) -> str:
        is_han = _FIRST_HAN <= character <= _LAST_HAN
        if is_han and rng.random() < CONFUSABLE_SUBSTITUTE_PROBABILITY:
            return rng.choice(self._confusables.find_similar(character))
        if category == "name" and rng.random() < RARE_SUBSTITUTE_PROBABILITY:
            return rng.choice(self._characters)
        return self._common_characters.sample_text(rng)

    def _generate_text(self, rng: Random, category: str) -> str:
        corpus = self.corpus
        county_code, divisions = rng.choice(corpus.towns)
        match category:
            case "name" if corpus.company_names and rng.random() < CORPUS_NAME_PROBABILITY:
                return rng.choice(corpus.company_names)
            case "name":
                kind = rng.choice(("individual", *entities.ENTITY_KINDS))
                return entities.generate_business_name(rng, corpus, divisions, kind)
            case "address" if rng.random() < LETTERED_ADDRESS_PROBABILITY:
                # House numbers may contain letters anywhere, and B, C, D and G resemble digits.
                return "".join(
                    rng.choice("ABBCCDDEFGHIJLSZ")
                    if character.isdigit() and rng.random() < DIGIT_TO_LETTER_PROBABILITY
                    else character
                    for character in entities.generate_address(rng, corpus, divisions)
                )
            case "address":
                return entities.generate_address(rng, corpus, divisions)
            case "scope" if corpus.scopes and rng.random() < CORPUS_SCOPE_PROBABILITY:
                return rng.choice(corpus.scopes)
            case "scope":
                return entities.generate_scope(rng, corpus)
            case "person":
                return entities.generate_person_name(rng, corpus)
            case "code":
                return _generate_code(rng, county_code)
            case "label":
                return rng.choice(vocabulary.LABELS)
            case "title":
                return rng.choice((TITLES[0], *TITLES))
            case "label_and_value":
                label = rng.choice(vocabulary.LABELS) + rng.choice(("", " ", "：", "  "))
                value_category = rng.choice(("name", "code", "person", "dates"))
                return label + self._generate_text(rng, value_category)
            case "form" if rng.random() < NOTICE_PROBABILITY:
                return entities.vary_punctuation(rng, rng.choice(_NOTICES))
            case "form":
                return "".join(
                    rng.choice(vocabulary.FORM_WORDS) + rng.choice(_FORM_SEPARATORS)
                    for _ in range(rng.randint(1, 6))
                )
            case "latin" if rng.random() < URL_PROBABILITY:
                return rng.choice(("", "http://", "网址：")) + generate_domain_name(rng)
            case "latin":
                return _generate_latin_words(rng)
            case "common_characters":
                return self._common_characters.sample_text(rng, rng.randint(2, 16))
            case "any_characters":
                return "".join(rng.choices(self._characters, k=rng.randint(2, 16)))
            case "empty":
                return ""
        kind = rng.choice(("company",) * 4 + entities.ENTITY_KINDS)
        entity = entities.generate_entity(rng, corpus, kind, rng.random() < OLD_FORM_PROBABILITY)
        return entity.fields[rng.choice(_CATEGORY_FIELDS[category])]
