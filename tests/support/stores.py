"""Inspection of the directory that `sweep(store=...)` writes."""


def read_chunk_files(directory):
    """Return the content of each chunk file by file name."""
    return {path.name: path.read_bytes() for path in directory.glob("*.parquet")}
