"""A directory that holds the finished runs of one study, so that it can be resumed, extended and loaded."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from time import monotonic

import numpy as np
import pandas as pd

from ..errors import InputError, StoreError
from .batch import RunSettings
from .replay import BatchRunner
from .result_frame import BatchResult, build_runs_frame, merge_batches
from .scenarios import ModelOrFunction, Scenario, ScenarioLabels
from .store_chunks import CHUNK_GLOB, STORE_FORMAT_VERSION, Chunk, read_chunk, write_chunk
from .store_files import DataFiles
from .store_index import ScenarioIndex
from .store_manifest import CodeFingerprint, build_manifest, find_manifest_mismatch, find_version_mismatch
from .store_replay import replay_stored_runs

FLUSH_INTERVAL_SECONDS = 2.0

logger = logging.getLogger(__name__)


def load(folder: str | PathLike[str]) -> pd.DataFrame:
    """Load all the runs in a store.

    Parameters
    ----------
    folder
        The directory that was passed to `sweep` as `store`.

    Returns
    -------
    pandas.DataFrame
        The runs, in the format of `sweep`. A damaged chunk file is skipped, with a warning.

    Raises
    ------
    InputError
        If the directory contains no runs, or runs of different studies.

    Examples
    --------
    >>> import tickwise as tw
    >>> from tickwise.models import Bank
    >>> runs = tw.sweep(Bank(), {"windows": [4, 5]}, reps=3, store="window_study")
    >>> tw.load("window_study").equals(runs)
    True
    """
    directory = Path(folder).expanduser()
    chunks = list(_read_chunks(directory, quarantine_damaged=False))
    if not chunks:
        raise InputError(f"{directory} contains no stored runs")
    manifest = chunks[0].manifest
    for chunk in chunks:
        mismatch = find_manifest_mismatch(chunk.manifest, manifest)
        if mismatch:
            raise InputError(f"{directory} contains chunks of different studies: {mismatch}")
    scenario_labels = _sort_scenario_labels(
        {scenario["labels"]: scenario["position"] for chunk in chunks for scenario in chunk.scenarios}
    )
    index_by_labels = {labels: index for index, labels in enumerate(scenario_labels)}
    results = _merge_chunks(chunks, index_by_labels)
    return build_runs_frame(
        results, manifest["swept"], scenario_labels, manifest["units"], manifest.get("metric_ranges", {})
    )


class Store:
    """A store that one sweep has locked. `existing_results` holds the sweep's runs that it already had."""

    def __init__(
        self, directory: Path, base: ModelOrFunction, scenarios: Sequence[Scenario], settings: RunSettings
    ) -> None:
        self._directory = directory
        self._settings = settings
        self._unsaved_batches: list[BatchResult] = []
        self._chunks = list(_read_chunks(directory, quarantine_damaged=True))
        self._format_version = self._chunks[0].format_version if self._chunks else STORE_FORMAT_VERSION
        stored_manifest = self._chunks[0].manifest if self._chunks else None
        self._index = ScenarioIndex(base, scenarios, self._chunks, self._format_version)
        self._code = CodeFingerprint(base, scenarios, self._format_version)
        self._files = DataFiles(chunk.files for chunk in self._chunks)
        self._manifest = build_manifest(
            scenarios[0], settings, self._index.swept_names, self._code, stored_manifest
        )
        for chunk in self._chunks:
            self._reject_mismatch(find_manifest_mismatch(chunk.manifest, self._manifest))
        self._reject_mismatch(self._index.find_value_mismatch() or self._files.find_changed_file())
        self.existing_results = _merge_chunks(self._chunks, self._index.get_indices_by_labels())
        self._last_flush_time = monotonic()

    def verify_stored_runs(self, run_batches: BatchRunner) -> None:
        """Replay stored runs or, if none can be replayed, require the versions of the libraries to match."""
        if not self._chunks:
            return
        scenarios, results = self._index.scenarios, self.existing_results
        # New points must not join runs that the code no longer gives. An upgrade may change only some points.
        if not len(results) or self._format_version < STORE_FORMAT_VERSION:
            rebuilt = self._index.rebuild_other_scenarios()
            other_indices = {labels: index for index, labels in enumerate(rebuilt, len(scenarios))}
            scenarios = [*scenarios, *rebuilt.values()]
            results = _merge_chunks(self._chunks, self._index.get_indices_by_labels() | other_indices)
        is_repeatable = np.array([scenario.is_repeatable for scenario in scenarios], dtype=bool)
        results = results.select_rows(is_repeatable[results.scenario_index])
        if len(results):
            self._reject_mismatch(replay_stored_runs(scenarios, results, self._settings, run_batches))
        else:
            for chunk in self._chunks:
                self._reject_mismatch(find_version_mismatch(chunk.manifest, self._manifest))

    def add_batch(self, batch: BatchResult) -> None:
        """Buffer a finished batch, and flush the buffer every `FLUSH_INTERVAL_SECONDS`."""
        self._unsaved_batches.append(batch)
        self._files.add_paths(batch.read_paths)
        if monotonic() - self._last_flush_time >= FLUSH_INTERVAL_SECONDS:
            self._flush_batches()

    def close(self) -> None:
        """Write the remaining batches."""
        self._flush_batches()
        self._code.record_changes_by_runs()

    def _flush_batches(self) -> None:
        batch = merge_batches(self._unsaved_batches)
        if not len(batch):
            return
        scenario_indices = np.unique(batch.scenario_index)
        chunk_indices = np.full(len(self._index.entries), -1)
        chunk_indices[scenario_indices] = np.arange(len(scenario_indices))
        batch = batch.renumber_scenarios(chunk_indices)
        scenarios = [self._index.entries[index] for index in scenario_indices.tolist()]
        chunk = Chunk(self._manifest, scenarios, batch, self._format_version, self._files.unsaved_digests)
        with _wrap_write_errors(self._directory):
            write_chunk(self._directory, chunk)
        self._unsaved_batches = []
        self._files.unsaved_digests = {}
        self._last_flush_time = monotonic()

    def _reject_mismatch(self, mismatch: str | None) -> None:
        if mismatch:
            raise InputError(
                f"{self._directory} contains another study: {mismatch}. "
                "Use a new directory; this one is unchanged"
            )


@contextmanager
def open_store(
    path: str | PathLike[str],
    base: ModelOrFunction,
    scenarios: Sequence[Scenario],
    settings: RunSettings,
    run_batches: BatchRunner,
) -> Iterator[Store]:
    """Lock a store, waiting for any other sweep that uses it, verify it, and flush it on exit."""
    from filelock import FileLock, Timeout

    directory = Path(path).expanduser()
    lock = FileLock(directory / ".lock")
    with _wrap_write_errors(directory):
        directory.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=1)
        except Timeout:
            logger.warning("waiting for another sweep that uses %s", directory)
            lock.acquire()
    try:
        store = Store(directory, base, scenarios, settings)
        try:
            store.verify_stored_runs(run_batches)
            yield store
        finally:
            store.close()
    finally:
        lock.release()


@contextmanager
def _wrap_write_errors(directory: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = error.strerror or error
        raise StoreError(f"cannot write to {directory}: {reason}. The stored runs are intact") from error


def _read_chunks(directory: Path, quarantine_damaged: bool) -> Iterator[Chunk]:
    for path in sorted(directory.glob(CHUNK_GLOB)):
        chunk = read_chunk(path)
        if chunk:
            yield chunk
            continue
        consequence = (
            "are run again" if quarantine_damaged else "are omitted; the same sweep will run them again"
        )
        engine_directory = str(Path(__file__).parents[1])
        warnings.warn(f"{path} is damaged: its runs {consequence}", skip_file_prefixes=(engine_directory,))
        if quarantine_damaged:
            with _wrap_write_errors(directory):
                path.replace(path.with_name(f"_{path.stem}.damaged"))


def _merge_chunks(chunks: Sequence[Chunk], index_by_labels: dict[ScenarioLabels, int]) -> BatchResult:
    return merge_batches([_reindex_chunk(chunk, index_by_labels) for chunk in chunks])


def _reindex_chunk(chunk: Chunk, index_by_labels: dict[ScenarioLabels, int]) -> BatchResult:
    """Return the chunk's runs of the scenarios in `index_by_labels`, with those scenario indices."""
    new_indices = np.array([index_by_labels.get(scenario["labels"], -1) for scenario in chunk.scenarios])
    return chunk.batch.renumber_scenarios(new_indices)


def _sort_scenario_labels(position_by_labels: dict[ScenarioLabels, int]) -> list[ScenarioLabels]:
    """Sort scenarios by their position in the grid or, if they come from different grids, by their labels."""
    scenario_labels = sorted(position_by_labels, key=lambda labels: (position_by_labels[labels], str(labels)))
    if len(set(position_by_labels.values())) == len(position_by_labels):
        return scenario_labels
    unique_labels = dict.fromkeys(label for labels in scenario_labels for label in labels)
    appearance_order = {label: index for index, label in enumerate(unique_labels)}

    def get_sort_key(labels: ScenarioLabels) -> list[tuple[int, float]]:
        return [(1, appearance_order[label]) if isinstance(label, str) else (0, label) for label in labels]

    return sorted(scenario_labels, key=get_sort_key)
