from random import Random

import pytest

from datasets.text import entities
from license_ocr.schema.fields import FIELD_SPECS, LABEL_FIELDS, FieldKey


def test_labels_and_inference_ranks_are_unique():
    specs = FIELD_SPECS.values()
    ranks = [spec.label_inference.rank for spec in specs if spec.label_inference]
    assert len(ranks) == len(set(ranks))
    assert len(LABEL_FIELDS) == sum(len(spec.labels) for spec in specs)


@pytest.mark.parametrize("key", FieldKey)
def test_member_equals_its_json_key(key):
    assert key == key.name.lower() and FIELD_SPECS[key] is key.spec


def test_generated_values_are_valid(corpus):
    for seed in range(150):
        entity = entities.generate_entity(
            Random(seed), corpus, entities.ENTITY_KINDS[seed % 6], seed % 4 == 0
        )
        for key, text in entity.fields.items():
            assert FIELD_SPECS[key].parse_value(text), (key, text)
        for key in (FieldKey.CREDIT_CODE, FieldKey.REGISTRATION_NUMBER):
            assert key.spec.is_valid(entity.fields[key])
