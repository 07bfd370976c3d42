"""Printed labels, their columns, and the page as extraction sees it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import median

from license_ocr.ocr.result import OcrResult
from license_ocr.ocr.spans import Span
from license_ocr.schema.fields import FIELD_SPECS, LABEL_FIELDS, FieldKind, FieldSpec


@dataclass(frozen=True, eq=False)
class Label:
    """A printed label such as 名称. Labels compare by identity.

    Attributes:
        text: The label's correct text, a key of `LABEL_FIELDS`.
        parts: The spans of its characters, from the left.
        sources: The detected lines that `parts` were sliced from.
        remainders: The other text of `sources`.
        is_confident: It is a label regardless of its position. Running text also contains words
            such as 经营范围.
        is_exact: It was recognized without an error.
        is_inferred: It is unreadable, and was identified from its value.
    """

    text: str
    parts: tuple[Span, ...]
    sources: tuple[Span, ...] = ()
    remainders: tuple[Span, ...] = ()
    is_confident: bool = False
    is_exact: bool = False
    is_inferred: bool = False
    key: str = field(init=False)
    left: float = field(init=False)
    right: float = field(init=False)
    y: float = field(init=False)
    height: float = field(init=False)

    def __post_init__(self) -> None:
        last = self.parts[-1]
        vars(self).update(key=LABEL_FIELDS[self.text], left=self.parts[0].left)
        vars(self).update(right=last.right, y=last.end_y, height=last.height)

    @property
    def spec(self) -> FieldSpec:
        """The settings of the label's field."""
        return FIELD_SPECS[self.key]

    @property
    def is_truncated(self) -> bool:
        """Whether all but its last character was recognized, so that `right` is too small."""
        return "".join(part.text for part in self.parts) == self.text[:-1]

    @property
    def is_code(self) -> bool:
        """Whether it labels a code. Those labels are outside the columns."""
        return self.spec.kind is FieldKind.CODE


@dataclass(frozen=True)
class Column:
    """Vertically aligned labels, from the top."""

    labels: tuple[Label, ...]

    @cached_property
    def line_height(self) -> float:
        """The median height of the labels."""
        return median(label.height for label in self.labels)

    @cached_property
    def _full_width_labels(self) -> Sequence[Label]:
        labels = [label for label in self.labels if not label.is_truncated] or self.labels
        width = median(label.right - label.left for label in labels)
        return [
            label for label in labels if abs(label.right - label.left - width) < label.height
        ] or labels

    def get_edges(self, y: float) -> tuple[float, float]:
        """Return the left and right edge of the full-width label nearest to `y`."""
        nearest = min(self._full_width_labels, key=lambda label: abs(label.y - y))
        return nearest.left, nearest.right


def group_columns(labels: Sequence[Label]) -> list[Column]:
    """Return the columns of `labels`, from the left, without the labels of codes."""
    groups: list[list[Label]] = []
    for label in sorted(
        (label for label in labels if not label.is_code), key=lambda label: label.left
    ):
        if groups and label.left < median(other.right for other in groups[-1]) + label.height:
            groups[-1].append(label)
        else:
            groups.append([label])
    return [Column(tuple(sorted(group, key=lambda label: label.y))) for group in groups]


@dataclass(frozen=True, eq=False)
class LabeledPage:
    """An OCR result divided into labels and other text.

    Attributes:
        ocr: The unmodified OCR result.
        labels: At most one label per field.
        text_spans: The text that is not a label.
        repeated_labels: Further labels of the same fields, elsewhere on the page.
    """

    ocr: OcrResult
    labels: tuple[Label, ...]
    text_spans: tuple[Span, ...]
    repeated_labels: tuple[Label, ...] = ()

    @property
    def all_labels(self) -> tuple[Label, ...]:
        """`labels` and `repeated_labels`."""
        return (*self.labels, *self.repeated_labels)

    @property
    def label_spans(self) -> list[Span]:
        """The parts of all labels."""
        return [part for label in self.labels for part in label.parts]

    def get_label(self, key: str) -> Label | None:
        """Return the label of the field `key`, if the page has one."""
        return next((label for label in self.labels if label.key == key), None)

    def add_span(self, span: Span) -> LabeledPage:
        """Return a copy with `span` appended to `text_spans`."""
        return replace(self, text_spans=(*self.text_spans, span))

    def replace_span(self, old: Span, new: Span) -> LabeledPage:
        """Return a copy with `new` instead of `old` in `text_spans`."""
        return replace(
            self, text_spans=tuple(new if span is old else span for span in self.text_spans)
        )
