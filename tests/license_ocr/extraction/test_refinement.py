from dataclasses import replace

from license_ocr.extraction.extractor import extract_fields
from license_ocr.extraction.label_matching import match_labels
from license_ocr.ocr.images import PageImage
from license_ocr.ocr.views import View
from license_ocr.schema.issues import Issue


def run_ocr(reader, image):
    return match_labels(reader.engine.run_ocr(View.from_image(PageImage(image))))


def test_truncated_line_is_extended_without_modifying_the_input(reader, make_page):
    name = "济南宏远机械有限公司"
    page = run_ocr(reader, make_page("landscape-original", name=name).image)
    span = next(span for span in page.text_spans if span.text == name)
    assert extract_fields(reader.engine, page).predictions["name"].spans == (span,)

    page = page.replace_span(span, span.slice_text(1, len(name) - 1))
    extraction = extract_fields(reader.engine, page)
    assert extraction.predictions["name"].text == name
    assert name in [span.text for span in extraction.page.text_spans]
    assert name not in [span.text for span in page.text_spans]


def test_undetected_wrapped_end_is_recovered_with_an_issue(reader, make_page):
    address = "山东省济南市历下区经十路九千九百九十九号黄金时代广场东区商务办公楼十八层东侧"
    for length in range(15, len(address)):
        sample = make_page("landscape-original", address=address[:length])
        rows = [box.text for box in sample.boxes if box.key == "address"]
        if len(rows) > 1 and len(rows[1]) > 1:
            break
    page = run_ocr(reader, sample.image)
    assert not extract_fields(reader.engine, page).predictions["address"].issues

    page = replace(page, text_spans=tuple(span for span in page.text_spans if span.text != rows[1]))
    prediction = extract_fields(reader.engine, page).predictions["address"]
    assert (prediction.text, prediction.issues) == (address[:length], (Issue.LAST_LINE_RECOVERED,))


def test_undetected_value_is_read_beside_its_label(reader, make_page):
    page = run_ocr(reader, make_page("landscape-original").image)
    page = replace(
        page, text_spans=tuple(span for span in page.text_spans if span.text != "王建国")
    )
    prediction = extract_fields(reader.engine, page).predictions["legal_representative"]
    assert (prediction.text, prediction.issues) == ("王建国", (Issue.POSSIBLY_INCOMPLETE,))


def test_date_that_lost_its_last_character_is_extended(reader, make_page):
    text = "2019年03月16日"
    page = run_ocr(reader, make_page("landscape-original", established=text).image)
    span = next(span for span in page.text_spans if span.text == text)
    page = page.replace_span(span, span.slice_text(0, len(text) - 1))
    assert extract_fields(reader.engine, page).predictions["established"].text == text
