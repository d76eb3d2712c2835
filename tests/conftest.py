import pytest


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    """No test downloads, unless it starts a server of its own and lifts this."""
    monkeypatch.setenv("SKETCHSSC_OFFLINE", "1")
