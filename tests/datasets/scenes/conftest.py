import pickle

import pytest
from scene_helpers import write_scene_assets

from crnn_tf.charset import load_default_charset
from datasets.annotations.loader import load_annotated_pages
from datasets.rendering.fonts import FontCollection
from datasets.scenes.resources import SceneResources


@pytest.fixture(scope="session")
def scene_directories(tmp_path_factory):
    """The assets directory and the photograph directory."""
    return write_scene_assets(tmp_path_factory.mktemp("scenes"))


@pytest.fixture(scope="session")
def build_resources(scene_directories, corpus):
    """Return a function that builds resources whose glyph and photograph caches are empty."""

    def build(charset=None):
        assets_directory, photo_directory = scene_directories
        photos, charset = load_annotated_pages(photo_directory), charset or load_default_charset()
        return SceneResources(assets_directory, photos, FontCollection(), corpus, charset)

    return build


@pytest.fixture(scope="session")
def resources(build_resources):
    return build_resources()


@pytest.fixture(scope="session")
def pickled_resources(build_resources):
    """Resources that were pickled before any sample was drawn."""
    return pickle.dumps(build_resources())
