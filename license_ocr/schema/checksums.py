"""The check characters of credit codes (GB 32100) and registration numbers (GS 15)."""

import re

CODE_ALPHABET = "0123456789ABCDEFGHJKLMNPQRTUWXY"
_ORGANIZATION_WEIGHTS = (3, 7, 9, 10, 5, 8, 4, 2)
_CREDIT_CODE = re.compile(f"[0-9ANY][0-9]{{7}}[{CODE_ALPHABET}]{{10}}")


def _compute_organization_check(body: str) -> str:
    total = sum(
        int(character, 36) * weight
        for character, weight in zip(body, _ORGANIZATION_WEIGHTS, strict=True)
    )
    return "0123456789X"[-total % 11]


def _compute_code_check(body: str) -> str:
    total = sum(CODE_ALPHABET.index(character) * 3**index for index, character in enumerate(body))
    return CODE_ALPHABET[-total % len(CODE_ALPHABET)]


def complete_credit_code(body: str) -> str:
    """Return the 16 characters of `body` followed by their two check characters."""
    body += _compute_organization_check(body[8:])
    return body + _compute_code_check(body)


def complete_registration_number(body: str) -> str:
    """Return the 14 digits of `body` followed by their ISO 7064 MOD 11,10 check digit."""
    carry = 10
    for digit in body:
        carry = ((carry + int(digit)) % 10 or 10) * 2 % 11
    return body + str((11 - carry) % 10)


def is_credit_code(text: str) -> bool:
    """Return True if `text` is an 18-character credit code with correct check characters."""
    return bool(_CREDIT_CODE.fullmatch(text)) and complete_credit_code(text[:16]) == text


def is_registration_number(text: str) -> bool:
    """Return True if `text` is a 15-digit registration number with a correct check digit."""
    return bool(re.fullmatch("[0-9]{15}", text)) and complete_registration_number(text[:14]) == text
