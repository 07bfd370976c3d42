from hypothesis import given
from hypothesis import strategies as st

from license_ocr.schema.checksums import (
    CODE_ALPHABET,
    complete_credit_code,
    is_credit_code,
    is_registration_number,
)

# The example in GB 32100-2015.
CODE = "91350100M000100Y43"


@given(
    st.text(CODE_ALPHABET, min_size=8, max_size=8),
    st.integers(2, 17),
    st.sampled_from(CODE_ALPHABET),
)
def test_any_substitution_invalidates_a_code(body, index, character):
    code = complete_credit_code("91110000" + body)
    assert is_credit_code(code[:index] + character + code[index + 1 :]) == (
        character == code[index]
    )


def test_published_check_characters():
    assert is_credit_code(CODE) and is_registration_number("110108000000016")
    assert not is_registration_number("110108000000017")


@given(st.text(max_size=14))
def test_short_text_is_not_a_code(text):
    assert not is_credit_code(text) and not is_registration_number(text)
