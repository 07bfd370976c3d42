import pytest

from training.loop.runs import Run


@pytest.fixture
def skip_plots(monkeypatch):
    """Skip curves.png, which takes half a second at every checkpoint."""
    monkeypatch.setattr(Run, "plot_history", lambda *args: None)
