"""What a license's other fields imply about its issue date."""

from dataclasses import dataclass

from license_ocr.extraction.predictions import Predictions
from license_ocr.schema.fields import FieldKey
from license_ocr.schema.formats import SERIAL_NUMBER
from license_ocr.schema.parsers import parse_date

# Odds relative to any other possible date.
_FOUNDING_DATE_ODDS = 8.0
_SERIAL_DATE_ODDS = 30.0
_TOO_EARLY_ODDS = 0.02
# Credit codes were first issued in 2015.
_FIRST_CREDIT_CODE_DATE = "2015-01-01"


@dataclass(frozen=True)
class DatePrior:
    """ISO dates that make an issue date more or less probable. Each is "" if it is unknown.

    Attributes:
        founding_date: The date of `established`. A first license is issued on it.
        serial_date: The date within the serial number, on which the license was printed.
        earliest_date: The license cannot have been issued before it.
    """

    founding_date: str = ""
    serial_date: str = ""
    earliest_date: str = ""

    @classmethod
    def from_predictions(cls, predictions: Predictions) -> DatePrior:
        """Return the prior that the founding date, the serial number and the credit code give."""
        texts = {key: prediction.text for key, prediction in predictions.items()}
        founding_date = parse_date(texts.get(FieldKey.ESTABLISHED, "")) or ""
        serial = SERIAL_NUMBER.fullmatch(texts.get(FieldKey.SERIAL_NUMBER, ""))
        digits = serial["date"] if serial else None
        has_credit_code = FieldKey.CREDIT_CODE.spec.is_valid(texts.get(FieldKey.CREDIT_CODE, ""))
        return cls(
            founding_date,
            f"{digits[:4]}-{digits[4:6]}-{digits[6:]}" if digits else "",
            max(founding_date, _FIRST_CREDIT_CODE_DATE if has_credit_code else ""),
        )

    def get_odds(self, text: str) -> float:
        """Return the prior odds of the valid date `text`."""
        issue_date = parse_date(text) or ""
        if issue_date < self.earliest_date:
            return _TOO_EARLY_ODDS
        if issue_date == self.serial_date:
            return _SERIAL_DATE_ODDS
        return _FOUNDING_DATE_ODDS if issue_date == self.founding_date else 1
