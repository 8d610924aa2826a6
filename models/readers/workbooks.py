"""Removal of large empty ranges from zipped workbooks.

calamine allocates the whole bounding rectangle of a sheet, and aborts the process if that fails. A single
cell at XFD1048576 requires 512 GB.
"""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable

from ...sim.errors import InputError
from .text import MEGABYTE

MAX_UNCOMPRESSED_BYTES = 2048 * MEGABYTE
MAX_EMPTY_CELL_COUNT = 5_000_000
MAX_CELLS_PER_STORED_CELL = 20
MAX_ROW_STEP = 1000
MAX_COLUMN_STEP = 10
XLSX_REFERENCE_PATTERN = re.compile(rb"""( r=["'])([A-Z]{0,3})(\d{1,10})(?=["'][^<>]*>)""")
ODS_EMPTY_CELLS_PATTERN = re.compile(rb'(number-columns-repeated=")\d{4,}(?="(?![^<>]*value)[^<>]*/>)')
ODS_EMPTY_ROWS_PATTERN = re.compile(
    rb'(number-rows-repeated=")\d{5,}(?="[^<>]*>\s*(?:<(?![^<>]*value)[^<>]*/>\s*)*</table:table-row>)'
)


def compact_workbook(data: bytes) -> bytes:
    """Return the workbook `data` with distant cells moved closer, keeping their order and their values."""
    if not data.startswith(b"PK"):  # An .xls sheet has at most 65,536 rows and 256 columns.
        return data
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNCOMPRESSED_BYTES:
                raise InputError(f"is larger than {MAX_UNCOMPRESSED_BYTES // MEGABYTE} MB when uncompressed")
            members = {name: archive.read(name) for name in archive.namelist()}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"cannot be read as a workbook: {error}") from None
    compacted_members = {name: _compact_member(name, content) for name, content in members.items()}
    if compacted_members == members:
        return data
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        for name, content in compacted_members.items():
            archive.writestr(name, content)
    return output.getvalue()


def _compact_member(name: str, content: bytes) -> bytes:
    if name == "content.xml":
        content = ODS_EMPTY_CELLS_PATTERN.sub(rb"\g<1>%d" % MAX_COLUMN_STEP, content)
        return ODS_EMPTY_ROWS_PATTERN.sub(rb"\g<1>%d" % MAX_ROW_STEP, content)
    if name.endswith(".xml") and b"sheetData" in content:
        return _compact_xlsx_sheet(name, content)
    return content


def _compact_xlsx_sheet(name: str, xml: bytes) -> bytes:
    references = XLSX_REFERENCE_PATTERN.findall(xml)
    columns = {letters: _parse_column(letters) for letters in {reference[1] for reference in references}}
    rows = set(map(int, {reference[2] for reference in references}))
    max_area = MAX_EMPTY_CELL_COUNT + MAX_CELLS_PER_STORED_CELL * len(references)
    if max(rows, default=0) * max(columns.values(), default=0) <= min(
        max_area, MAX_ROW_STEP * len(references)
    ):
        return xml
    new_rows = _limit_steps(rows, MAX_ROW_STEP)
    new_columns = _limit_steps(columns.values(), MAX_COLUMN_STEP)
    area = max(new_rows.values()) * max(new_columns.values())
    if area > max_area:
        raise InputError(
            f"{name} must span at most {max_area:,} cells, got {area:,}. Delete the cells outside the table."
        )

    def format_reference(match: re.Match[bytes]) -> bytes:
        return b"%b%b%d" % (match[1], _format_column(new_columns[columns[match[2]]]), new_rows[int(match[3])])

    return XLSX_REFERENCE_PATTERN.sub(format_reference, xml)


def _limit_steps(indices: Iterable[int], max_step: int) -> dict[int, int]:
    """Map `indices` to new ones in the same order, with consecutive ones at most `max_step` apart."""
    new_indices = {0: 0}
    previous_index = 0
    for index in sorted(indices):
        new_indices[index] = new_indices[previous_index] + min(index - previous_index, max_step)
        previous_index = index
    return new_indices


def _parse_column(letters: bytes) -> int:
    """Convert A to 1 and AA to 27. The reference of a row has no letters, which gives 0."""
    return _parse_column(letters[:-1]) * 26 + letters[-1] - ord("A") + 1 if letters else 0


def _format_column(index: int) -> bytes:
    if index == 0:
        return b""
    quotient, remainder = divmod(index - 1, 26)
    return _format_column(quotient) + bytes([ord("A") + remainder])
