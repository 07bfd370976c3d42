from span_helpers import build_prediction

from license_ocr.extraction.date_prior import DatePrior


def build_prior(**texts):
    return DatePrior.from_predictions({key: build_prediction(text) for key, text in texts.items()})


def test_dates_are_equally_probable_without_other_fields():
    assert build_prior().get_odds("2003年5月1日") == 1


def test_founding_date_and_serial_date_are_preferred():
    prior = build_prior(established="2016年03月01日", serial_number="12000000201909160001")
    texts = ("2016年2月1日", "2018年1月1日", "2016年3月1日", "2019年9月16日")
    odds = [prior.get_odds(text) for text in texts]
    assert odds == sorted(set(odds))


def test_license_with_a_credit_code_is_not_issued_before_2015():
    prior = build_prior(established="2010年03月01日", credit_code="91350100M000100Y43")
    assert prior.get_odds("2010年3月1日") < prior.get_odds("2016年3月1日") == 1
