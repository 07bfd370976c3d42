"""The caller's review options, and their application to a record."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from license_ocr.schema.fields import FIELD_KEYS
from license_ocr.schema.results import PageRecord
from license_ocr.schema.status import compute_expired, compute_status, is_review_field
from license_ocr.validation.review import REVIEW_THRESHOLD


def check_field_keys(parameter_name: str, keys: Iterable[object]) -> None:
    """Raise a ValueError that names `parameter_name` and each of `keys` that is not a field."""
    if unknown_keys := [repr(key) for key in keys if key not in FIELD_KEYS]:
        raise ValueError(
            f"unknown field {', '.join(unknown_keys)} in {parameter_name}; "
            f"the fields are {', '.join(FIELD_KEYS)}"
        )


@dataclass(frozen=True)
class ReviewPolicy:
    """What counts towards a page's status.

    Attributes:
        fields: The keys of the fields whose flags count, or None for the default set.
        threshold: The confidence below which the reader flags a field.
    """

    fields: tuple[str, ...] | None = None
    threshold: float = REVIEW_THRESHOLD

    @classmethod
    def create(
        cls, review_fields: Iterable[str] | None = None, review_threshold: float | None = None
    ) -> ReviewPolicy:
        """Validate the options. `review_fields` may also be one comma-separated string.

        Raises:
            ValueError: A field is unknown, or `review_threshold` is not from 0 to 1.
        """
        if isinstance(review_fields, str):
            review_fields = review_fields.replace("，", ",").replace(",", " ").split()
            if not review_fields:
                raise ValueError("review_fields must name at least one field, got an empty string")
        fields = None if review_fields is None else tuple(review_fields)
        check_field_keys("review_fields", fields or ())
        threshold = REVIEW_THRESHOLD if review_threshold is None else review_threshold
        if not isinstance(threshold, int | float) or not 0 <= threshold <= 1:
            raise ValueError(f"review_threshold must be a number from 0 to 1, got {threshold!r}")
        return cls(fields, threshold)

    def counts_field(self, key: str) -> bool:
        """Return True if a flag on the field `key` gives its page the status `review`."""
        return is_review_field(key, self.fields)


DEFAULT_POLICY = ReviewPolicy()


def update_status(record: Mapping[str, Any], policy: ReviewPolicy = DEFAULT_POLICY) -> PageRecord:
    """Return a copy of `record` with today's `status` and `expired`. An error record has neither."""
    if "error" in record:
        return dict(record)
    status = compute_status(record, policy.fields)
    return {**record, "status": status.value, "expired": compute_expired(record)}
