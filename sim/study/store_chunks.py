"""The file format of a store. A chunk is a self-describing Parquet file that is named after its checksum."""

import json
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import numpy as np
import pandas as pd
import pyarrow as pa

from ..atomic_write import write_atomically
from ..errors import InputError
from ..formatting import IndexLabel, shorten_label
from .result_frame import BatchResult, MetricColumn, build_column
from .store_files import FileDigests
from .store_manifest import MAX_TEXT_LENGTH, Manifest

STORE_FORMAT_VERSION = 2
CHUNK_GLOB = "chunk-*.parquet"
_METADATA_KEY = b"tickwise"
_MAX_METADATA_BYTES = 2**31 - 1  # Arrow's default is 100 MB, which chunks of format 1 can exceed


class StoredScenario(TypedDict):
    """An entry of `points` in a chunk's metadata. The keys are part of the store format."""

    labels: tuple[IndexLabel, ...]
    values: str  # the digest of the swept parameter values
    position: int  # the index in the grid of the sweep that wrote the chunk
    definition: NotRequired[str]  # the digest of the parameter values of its named scenario


@dataclass
class Chunk:
    """The content of a chunk file. `batch.scenario_index` is sorted, and indexes `scenarios`."""

    manifest: Manifest
    scenarios: list[StoredScenario]
    batch: BatchResult
    format_version: int
    files: FileDigests  # the data files that no earlier chunk lists


def write_chunk(directory: Path, chunk: Chunk) -> None:
    """Write `chunk` to `directory` atomically."""
    data = _encode_chunk(chunk)
    write_atomically(directory / f"{_build_chunk_stem(data)}.parquet", data)


def _encode_chunk(chunk: Chunk) -> bytes:
    import pyarrow.parquet as pq

    batch = chunk.batch
    columns = {
        name: build_column([scenario["labels"][axis] for scenario in chunk.scenarios])[batch.scenario_index]
        for axis, name in enumerate(chunk.manifest["swept"])
    }
    run_counts = np.bincount(batch.scenario_index, minlength=len(chunk.scenarios)).tolist()
    points = [{**scenario, "runs": run_count} for scenario, run_count in zip(chunk.scenarios, run_counts)]
    for index in batch.exact_indices:
        points[index]["exact"] = True  # optional in every format
    metadata = json.dumps(
        {"format": chunk.format_version, "study": chunk.manifest, "points": points, "files": chunk.files}
    )
    table = pa.table(columns | {"rep": batch.rep} | batch.metrics, metadata={_METADATA_KEY: metadata})
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink)
    return bytes(sink.getvalue())


def read_chunk(path: Path) -> Chunk | None:
    """Read a chunk file, or return None if it is damaged."""
    import pyarrow.parquet as pq

    data = path.read_bytes()
    try:
        file = pq.ParquetFile(
            pa.BufferReader(data), pre_buffer=False, thrift_string_size_limit=_MAX_METADATA_BYTES
        )
        metadata = json.loads(file.schema_arrow.metadata[_METADATA_KEY])
        format_version = metadata["format"]
    except pa.ArrowException, OSError, ValueError, KeyError, TypeError:
        return None
    if isinstance(format_version, int) and format_version > STORE_FORMAT_VERSION:
        raise InputError(
            f"{path}: format must be at most {STORE_FORMAT_VERSION}, got {format_version}; "
            "it requires a newer Tickwise"
        )
    if not path.name.startswith(_build_chunk_stem(data)):
        return None
    table = file.read(use_threads=False)  # an Arrow thread that still references `data` at exit would hang
    manifest, scenarios = metadata["study"], metadata["points"]
    for parameter in manifest["fixed"].values():
        parameter["text"] = parameter["text"][:MAX_TEXT_LENGTH]
    for scenario in scenarios:
        scenario["labels"] = tuple(map(shorten_label, scenario["labels"]))
    run_counts = [scenario.pop("runs") for scenario in scenarios]
    scenario_index = np.repeat(np.arange(len(scenarios)), run_counts)
    metric_names = [name for name in table.column_names if name not in (*manifest["swept"], "rep")]
    metrics = {name: _convert_arrow_column(table[name]) for name in metric_names}
    exact_indices = {index for index, scenario in enumerate(scenarios) if scenario.pop("exact", False)}
    batch = BatchResult(scenario_index, table["rep"].to_numpy(), metrics, exact_indices=exact_indices)
    return Chunk(manifest, scenarios, batch, format_version, metadata.get("files", {}))


def _convert_arrow_column(column: Any) -> MetricColumn:
    if column.null_count or not pa.types.is_primitive(column.type):
        return build_column([pd.NA if value is None else value for value in column.to_pylist()])
    return column.to_numpy()


def _build_chunk_stem(data: bytes) -> str:
    return f"chunk-{sha256(data).hexdigest()[:24]}"
