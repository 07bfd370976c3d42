"""Matching of printed labels, including misread ones and those split or fused by the detector.

A constant that ends in `_HEIGHTS` is a multiple of the line height.
"""

import re
from collections.abc import Collection, Iterator, Sequence

from rapidfuzz import process
from rapidfuzz.distance import Indel, Levenshtein

from license_ocr.extraction.labels import Column, Label, LabeledPage, group_columns
from license_ocr.ocr.result import OcrResult
from license_ocr.ocr.spans import Span, collect_row
from license_ocr.schema.fields import CODE_KEYS, FIELD_SPECS, LABEL_FIELDS, OTHER_LABELS, FieldKind

_LABELS_BY_LENGTH = sorted(LABEL_FIELDS, key=len, reverse=True)
_ANY_LABEL = re.compile("|".join(_LABELS_BY_LENGTH))
# A stem is a label without its last character.
_LABELS_BY_STEM = {label[:-1]: label for label in _LABELS_BY_LENGTH}
_ANY_STEM = re.compile("|".join(_LABELS_BY_STEM))
_LABEL_PREFIXES = {label[:length] for label in LABEL_FIELDS for length in range(1, len(label))}
_CODE_START = re.compile(":?[0-9A-Z]{6}")
_DATE_START = re.compile(":?自?[0-9〇零一二三四五六七八九]{4}年")
_DATE_LABEL_PREFIXES = ("", "企业", "公司")
_POSSIBLE_LABEL = re.compile("[^0-9A-Z]{0,10}(?=$|[0-9A-Z]{6})")

# From each of these text lengths, one more character may be misread.
_EDIT_TOLERANCE_LENGTHS = (3, 5, 7)
_MIN_CONFIDENT_MISREAD_LENGTH = 4
_MIN_FRAGMENT_SIMILARITY = 0.5
_MAX_CODE_GAP_HEIGHTS = 2
# The characters of a justified label are spaced more widely than running text.
_MIN_JUSTIFIED_PITCH_HEIGHTS = 1.25
_MAX_JUSTIFIED_GAP_HEIGHTS = 7

# Labels of one column share their edges, within a tolerance that grows with their distance.
_ALIGNMENT_TOLERANCE_HEIGHTS = 0.7
_ALIGNMENT_TOLERANCE_SLOPE = 0.06
_RIGHT_EDGE_TOLERANCE_RATIO = 2.5
_MIN_REPEAT_DISTANCE_HEIGHTS = 8

# A fragment is a label of which only a part was recognized.
_FRAGMENT_SEARCH_HEIGHTS = 6
_FRAGMENT_MIN_INSET_HEIGHTS = 0.5
_FRAGMENT_MIN_HEIGHTS, _FRAGMENT_MAX_HEIGHTS = 0.6, 1.5
_FRAGMENT_MIN_ROW_OFFSET_HEIGHTS = 0.6
_FRAGMENT_MAX_LENGTH = 8
_MIN_OVERPRINT_PITCH_HEIGHTS = 2


def _slice_label(
    text: str, previous: Sequence[Span], span: Span, start: int, stop: int, is_confident: bool
) -> Label:
    """Return the label `text` that consists of `previous` and `span.text[start:stop]`."""
    value_start = stop + (span.text[stop : stop + 1] == ":")
    ranges = ((0, start), (value_start, len(span.text)))
    return Label(
        text,
        parts=(*previous, span.slice_text(start, stop)),
        sources=(*previous, span),
        remainders=tuple(span.slice_text(low, high) for low, high in ranges if low < high),
        is_confident=is_confident,
        is_exact="".join(part.text for part in previous) + span.text[start:stop] == text,
    )


def _select_unambiguous(matches: Sequence[tuple[str, float, int]]) -> str | None:
    """Return the best of `matches`, or None if it ties with another field's label."""
    best = [label for label, score, _ in matches if score == matches[0][1]]
    return best[0] if len({LABEL_FIELDS[label] for label in best}) == 1 else None


def _match_misread_label(text: str, has_code: bool) -> str | None:
    """Return the label that `text` resembles. If `has_code`, a code may overprint its end."""
    if text in OTHER_LABELS:
        return None
    max_edits = sum(len(text) + has_code >= length for length in _EDIT_TOLERANCE_LENGTHS)
    return _select_unambiguous(
        process.extract(
            text, _LABELS_BY_LENGTH, scorer=Levenshtein.distance, score_cutoff=max_edits, limit=None
        )
    )


def match_fragment(text: str, excluded_keys: Collection[str]) -> str | None:
    """Return the column label most similar to `text` whose field is not in `excluded_keys`."""
    if text in OTHER_LABELS:
        return None
    choices = [
        label
        for label, key in LABEL_FIELDS.items()
        if key not in excluded_keys and key not in CODE_KEYS
    ]
    return _select_unambiguous(
        process.extract(
            text,
            choices,
            scorer=Indel.normalized_similarity,
            score_cutoff=_MIN_FRAGMENT_SIMILARITY,
            limit=None,
        )
    )


def _join_split_label(first: Span, spans: Sequence[Span]) -> Label | None:
    """Return the justified label that starts with `first` and continues in separate spans."""
    parts, text = [first], first.text
    while text in _LABEL_PREFIXES:
        following = [
            span
            for span in spans
            if (gap := parts[-1].get_gap(span)) is not None and gap < _MAX_JUSTIFIED_GAP_HEIGHTS
        ]
        if not following:
            break
        span = min(following, key=lambda span: span.left)
        if (match := _ANY_LABEL.match(text + span.text)) and match.end() > len(text):
            return _slice_label(match[0], parts, span, 0, match.end() - len(text), True)
        parts, text = [*parts, span], text + span.text
    return None


def _precedes_date(match: re.Match[str]) -> bool:
    """Return True if a date's label starts its line and is followed by a date, as in a footer."""
    return (
        FIELD_SPECS[LABEL_FIELDS[match[0]]].kind in (FieldKind.DATE, FieldKind.TERM)
        and match.string[: match.start()] in _DATE_LABEL_PREFIXES
        and bool(_DATE_START.match(match.string, match.end()))
    )


def _find_candidates(span: Span, spans: Sequence[Span]) -> Iterator[Label]:
    """Yield every label that may start in `span`."""
    text = span.text

    def precedes_code(label: str, stop: int) -> bool:
        if LABEL_FIELDS[label] not in CODE_KEYS:
            return False
        row_text = "".join(part.text for part in collect_row(span, spans, _MAX_CODE_GAP_HEIGHTS))
        return bool(_CODE_START.match(row_text[stop:]))

    for match in _ANY_LABEL.finditer(text):
        start, stop = match.span()
        is_whole_span = start == 0 and len(text.rstrip(":")) == stop
        pitch = (span.character_xs[stop - 1] - span.character_xs[start]) / (stop - start - 1)
        is_justified = pitch > _MIN_JUSTIFIED_PITCH_HEIGHTS * span.height
        is_confident = (
            is_whole_span or is_justified or precedes_code(match[0], stop) or _precedes_date(match)
        )
        # A value may overprint the last character of a longer label, as in 经营者姓名.
        stem = _ANY_STEM.match(text, start)
        if stem and stem.end() > stop:
            yield _slice_label(_LABELS_BY_STEM[stem[0]], (), span, *stem.span(), is_confident)
        else:
            yield _slice_label(match[0], (), span, start, stop, is_confident)
    if (
        not _ANY_LABEL.match(text)
        and (prefix := _POSSIBLE_LABEL.match(text))
        and (label := _match_misread_label(prefix[0], prefix[0] != text))
        and (prefix[0] == text or LABEL_FIELDS[label] in CODE_KEYS)
    ):
        is_confident = len(label) >= _MIN_CONFIDENT_MISREAD_LENGTH or precedes_code(
            label, prefix.end()
        )
        yield _slice_label(label, (), span, 0, prefix.end(), is_confident)
    if split_label := _join_split_label(span, spans):
        yield split_label


def _is_aligned(label: Label, other: Label) -> bool:
    """Return True if two labels of different fields are in one column."""
    tolerance = _ALIGNMENT_TOLERANCE_HEIGHTS * other.height + _ALIGNMENT_TOLERANCE_SLOPE * abs(
        label.y - other.y
    )
    return (
        label.key != other.key
        and abs(label.left - other.left) < tolerance
        and label.right > other.right - _RIGHT_EDGE_TOLERANCE_RATIO * tolerance
    )


def _find_column_references(candidates: Sequence[Label]) -> list[Label]:
    """Return the `candidates` that establish where the columns are."""
    # If every label is fused with its value, three aligned lines that start with labels suffice.
    leading = [
        label for label in candidates if label.is_exact and label.left == label.sources[0].left
    ]
    return [
        label
        for label in candidates
        if label.is_confident
        or (
            label in leading
            and len({other.key for other in leading if _is_aligned(label, other)}) > 1
        )
    ]


def _find_fragment_range(column: Column, span: Span) -> tuple[int, int] | None:
    """Return the range of the characters of `span` that may be part of a label in `column`."""
    height, (left, right) = column.line_height, column.get_edges(span.y)
    if span.left >= right - _FRAGMENT_MIN_INSET_HEIGHTS * height:
        return None
    xs = span.character_xs
    stop = int((xs < right).sum())
    if span.left > left - height:
        return 0, stop
    # A line of the previous column may overprint the start of a justified label, and be detected
    # together with the label's end and its value. The label's wide spacing separates them.
    for start in range(1, stop if stop < len(xs) else 0):
        if xs[start] > left and xs[start] - xs[start - 1] > _MIN_OVERPRINT_PITCH_HEIGHTS * height:
            return start, stop
    return None


def _find_fragments(
    column: Column, spans: Sequence[Span], found_keys: Collection[str]
) -> list[Label]:
    """Return partly recognized labels in `column`, such as a 称 that is fused with its value."""
    height, labels = column.line_height, column.labels
    margin = _FRAGMENT_SEARCH_HEIGHTS * height
    min_row_offset = _FRAGMENT_MIN_ROW_OFFSET_HEIGHTS * height
    fragments: list[Label] = []
    for span in spans:
        if not (
            labels[0].y - margin < span.y < labels[-1].y + margin
            and _FRAGMENT_MIN_HEIGHTS < span.height / height < _FRAGMENT_MAX_HEIGHTS
            and all(abs(label.y - span.y) >= min_row_offset for label in labels)
            and (text_range := _find_fragment_range(column, span))
        ):
            continue
        start, stop = text_range
        excluded_keys = {*found_keys, *(fragment.key for fragment in fragments)}
        if 0 < stop - start <= _FRAGMENT_MAX_LENGTH and (
            text := match_fragment(span.text[start:stop], excluded_keys)
        ):
            fragments.append(_slice_label(text, (), span, start, stop, False))
    return fragments


def _is_repetition(label: Label, first: Label) -> bool:
    distance = abs(label.y - first.y) + abs(label.left - first.left)
    return (
        label.is_confident
        and label.is_exact
        and distance > _MIN_REPEAT_DISTANCE_HEIGHTS * label.height
    )


def _remove_label(spans: Sequence[Span], label: Label) -> list[Span]:
    return [*(span for span in spans if span not in label.sources), *label.remainders]


def match_labels(ocr: OcrResult) -> LabeledPage:
    """Divide the spans of `ocr` into at most one label per field and the remaining text."""
    spans = ocr.spans
    candidates = [label for span in spans for label in _find_candidates(span, spans)]
    column_candidates = [label for label in candidates if not label.is_code]
    references = _find_column_references(column_candidates)

    def is_in_column(label: Label) -> bool:
        return any(_is_aligned(label, reference) for reference in references)

    aligned = set(filter(is_in_column, column_candidates))
    candidates.sort(
        key=lambda label: (label in aligned, label.is_confident, label.is_exact, len(label.text)),
        reverse=True,
    )
    labels: dict[str, Label] = {}
    used_spans: set[Span] = set()
    repeated_labels: list[Label] = []
    for label in candidates:
        if first := labels.get(label.key):
            if _is_repetition(label, first):
                repeated_labels.append(label)
        elif (label.is_confident or label in aligned) and used_spans.isdisjoint(label.sources):
            labels[label.key] = label
            used_spans.update(label.sources)
    remainders = [span for label in labels.values() for span in label.remainders]
    text_spans = [span for span in spans if span not in used_spans] + remainders

    # One line may contain two labels: its own, and that of the next column.
    for label in [label for span in remainders for label in _find_candidates(span, text_spans)]:
        if (
            (label.is_confident or is_in_column(label))
            and label.key not in labels
            and all(source in text_spans for source in label.sources)
        ):
            labels[label.key] = label
            text_spans = _remove_label(text_spans, label)
    for column in group_columns(list(labels.values())):
        if len(column.labels) > 1 or len(labels) > 2:
            for label in _find_fragments(column, text_spans, labels.keys()):
                labels[label.key] = label
                text_spans = _remove_label(text_spans, label)
    return LabeledPage(ocr, tuple(labels.values()), tuple(text_spans), tuple(repeated_labels))
