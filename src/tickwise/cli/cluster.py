"""The connection to the Dask cluster that --scheduler names."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ..sim.errors import InputError

if TYPE_CHECKING:
    from distributed import Client

CONNECTION_TIMEOUT_SECONDS = 10


@contextmanager
def connect_to_cluster(address: str | None) -> Iterator[Client | None]:
    """Yield a client of the Dask scheduler at `address`, or None if `address` is None."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client

        client = Client(address, timeout=CONNECTION_TIMEOUT_SECONDS)
    except ImportError:
        raise InputError(
            "--scheduler requires Dask, which is not installed. Install it with: pip install '.[cluster]'"
        ) from None
    except (OSError, ValueError) as error:
        raise InputError(
            f"--scheduler must be the address of a running Dask scheduler, got {address!r}: {error}"
        ) from None
    # Dask logs a traceback when a client closes while it reconnects. The study reports the lost scheduler.
    dask_logger = logging.getLogger("distributed.client")
    dask_logger.addFilter(_has_no_traceback)
    try:
        with client:
            yield client
    finally:
        dask_logger.removeFilter(_has_no_traceback)


def _has_no_traceback(record: logging.LogRecord) -> bool:
    return not record.exc_info
