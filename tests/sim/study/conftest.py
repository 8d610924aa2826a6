import pytest


@pytest.fixture
def one_run_per_chunk(monkeypatch):
    """End every batch after one run, and write it to the store immediately."""
    monkeypatch.setattr("tickwise.sim.study.batch.MAX_BATCH_SECONDS", 0)
    monkeypatch.setattr("tickwise.sim.study.store.FLUSH_INTERVAL_SECONDS", 0)
