import os
from pathlib import Path
from random import Random

import pytest
from hypothesis import settings

from datasets.annotations.loader import load_ground_truth
from datasets.pages.layouts import LAYOUTS
from datasets.pages.license_page import render_license
from datasets.rendering.fonts import FontCollection
from datasets.text.corpus import Corpus
from datasets.text.entities import generate_entity
from license_ocr import Reader

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reader():
    return Reader()


@pytest.fixture(scope="session")
def fonts():
    return FontCollection()


@pytest.fixture(scope="session")
def corpus():
    return Corpus()


@pytest.fixture(scope="session")
def samples():
    """Each sample's path and its true fields."""
    records = load_ground_truth(Path(__file__).parents[1] / "datasets/samples")
    return {path: record["fields"] for path, record in records.items()}


@pytest.fixture(scope="session")
def sample(samples):
    return next(iter(samples))


@pytest.fixture(scope="session")
def make_page(fonts, corpus):
    """A clean page, with any values given in place of invented ones."""

    def make(layout="landscape-duplicate", variant="company", seed=0, **values):
        rng = Random(seed)
        entity = generate_entity(
            rng, corpus, variant.partition("-")[0], LAYOUTS[layout].form == "old"
        )
        entity.fields |= {"legal_representative": "王建国"} | values
        return render_license(rng, fonts, entity, layout, variant)

    return make
