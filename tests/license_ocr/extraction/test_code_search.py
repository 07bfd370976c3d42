from span_helpers import FORM_LINES, assign_text, build_line


def test_code_is_joined_with_the_start_of_the_copy_number_span():
    header = [
        build_line("统一社会信用代码91350100M000100Y", 100, 20, 340),
        build_line("43(1/1)", 444, 20, 80),
    ]
    assert assign_text(FORM_LINES + header)["credit_code"] == "91350100M000100Y43"


def test_serial_and_copy_numbers_are_not_the_code():
    header = [
        build_line("统一社会信用代码", 100, 20),
        build_line("91350100M000100Y43(1/1)", 100, 48, 230),
        build_line("证照编号:12345678901234567", 100, 72, 260),
    ]
    assert assign_text(FORM_LINES + header)["credit_code"] == "91350100M000100Y43"
