"""Columns whose meaning must be stated or unambiguous."""

import datetime as dt
import io
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook
from python_calamine import load_workbook

import tickwise as tw
from tickwise.cli import main
from tickwise.models import Log
from tickwise.models.readers.workbooks import compact_workbook

EXPECTED_ARRIVALS = [540 + 10 * index for index in range(18)]
TIMES = [dt.datetime(2026, 6, 18) + dt.timedelta(minutes=minute) for minute in EXPECTED_ARRIVALS]
GAPS = [4, 2, 1, 5, 2, 3, 1, 4, 2, 5, 1, 3]


def format_times(time_format):
    return [time.strftime(time_format) for time in TIMES]


def read_log(arrivals, durations=5, **options):
    return Log.read(pd.DataFrame({"arrival": arrivals, "duration": durations}), **options)


def write_sheets(path, arrivals_by_sheet):
    with pd.ExcelWriter(path) as writer:
        for name, arrivals in arrivals_by_sheet.items():
            pd.DataFrame({"arrival": arrivals, "duration": 1}).to_excel(writer, sheet_name=name)
    return path


AMBIGUOUS_ARRIVALS = {
    "dotted": format_times("%H.%M"),
    "dotted-floats": list(map(float, format_times("%H.%M"))),
    "decimal-comma": format_times("%H,%M"),
    "hhmm": format_times("%H%M"),
    "hhmm-integers": list(map(int, format_times("%H%M"))),
    "hhmmss-integers": list(map(int, format_times("%H%M%S"))),
    "dotted-seconds": format_times("%H.%M.%S"),
    "day-fractions": [minute / 1440 for minute in EXPECTED_ARRIVALS],
    "unix": [time.replace(tzinfo=dt.UTC).timestamp() for time in TIMES],
}


@pytest.mark.parametrize("arrivals", AMBIGUOUS_ARRIVALS.values(), ids=AMBIGUOUS_ARRIVALS)
def test_read_names_time_format_that_parses_ambiguous_arrivals(arrivals):
    with pytest.raises(tw.InputError, match="time_format") as error:
        read_log(arrivals)
    time_format = re.search(r"time_format[^']*'(.*?)'", str(error.value))[1]

    assert read_log(arrivals, time_format=time_format).arrival.tolist() == EXPECTED_ARRIVALS


def test_read_keeps_numbers_when_time_format_is_number():
    assert read_log([8.41, 9.04], time_format="number").arrival.tolist() == [8.41, 9.04]


@pytest.mark.parametrize("decimal_count", [0, 2, 6])
def test_read_accepts_shuffled_elapsed_minutes(decimal_count):
    arrivals = np.random.default_rng(0).uniform(0, 480, 100).round(decimal_count)

    assert read_log(arrivals).arrival == pytest.approx(np.sort(arrivals))


@pytest.mark.parametrize(
    "time_format",
    ["%d-%m-%Y %H.%M", "%d.%m.%Y %H.%M.%S", "%a, %d %b %Y %I.%M %p", "%B %dth, %Y %H:%M GMT+02"],
)
def test_read_infers_format_of_timestamps(time_format):
    assert read_log(format_times(time_format)).arrival.tolist() == EXPECTED_ARRIVALS


@pytest.mark.parametrize("time_format", ["%Y%m%d%H%M", "%Hh%M", "%d/%b/%Y:%H:%M:%S"])
def test_read_applies_time_format(time_format):
    assert read_log(format_times(time_format), time_format=time_format).arrival.tolist() == EXPECTED_ARRIVALS


def test_read_takes_start_of_interval_labels():
    assert read_log(["23:00-23:30", "23:30-24:00"]).arrival.tolist() == [1380, 1410]


def test_read_applies_utc_offsets_of_time_format():
    arrivals = ["20260329 0130 +0100", "20260329 0330 +0200"]

    assert read_log(arrivals, time_format="%Y%m%d %H%M %z").arrival.tolist() == [90, 150]


def test_read_applies_time_format_to_date_and_arrival_columns():
    frame = pd.DataFrame({"date": ["100526", "100626"], "arrival": [905, 30], "duration": 1})

    assert Log.read(frame, time_format="%m%d%y %H%M").arrival.tolist() == [545, 1470]


@pytest.mark.parametrize("time_format", ["hh:mm", "%Q", "%H%H", "%H.%M", 5])
def test_read_raises_when_time_format_is_invalid_or_does_not_match(time_format):
    with pytest.raises(tw.InputError, match="time_format"):
        read_log(["9:00"], time_format=time_format)


def test_read_resolves_two_digit_us_dates_when_dayfirst_is_false():
    arrivals = ["10/5/26 9:05", "10/6/26 9:05", "10/7/26 9:05"]

    assert read_log(arrivals, dayfirst=False).arrival.tolist() == [545, 1985, 3425]


@pytest.mark.parametrize("first_serial", [46083.375, 41000.375])
def test_read_detects_closely_spaced_excel_serials(first_serial):
    assert read_log(first_serial + np.arange(18) / 144).arrival.tolist() == EXPECTED_ARRIVALS


def test_read_requires_time_format_for_widely_spaced_excel_serials():
    serials = 46083.375 + np.arange(3) / 16

    with pytest.raises(tw.InputError, match="time_format='excel'"):
        read_log(serials)
    assert read_log(serials, time_format="excel").arrival.tolist() == [540, 630, 720]


def test_read_requires_unit_for_durations_in_days():
    arrivals, durations = [0.375, 0.4], [5 / 1440, 2.5 / 1440]

    with pytest.raises(tw.InputError, match="unit='d'"):
        read_log(arrivals, durations, time_format="excel")
    assert read_log(arrivals, durations, unit="d").duration == pytest.approx([5, 2.5])


@pytest.mark.parametrize(("column", "gaps"), [("Inter-arrival time", GAPS[:3]), ("arrival", GAPS)])
def test_read_requires_option_for_gaps(column, gaps):
    frame = pd.DataFrame({column: gaps, "duration": 4})

    with pytest.raises(tw.InputError, match="gaps=True"):
        Log.read(frame, arrival=column)
    assert Log.read(frame, arrival=column, gaps=True).arrival.tolist() == np.cumsum(gaps).tolist()


def test_read_restarts_gaps_on_each_date():
    frame = pd.DataFrame({"date": [1, 1, 2, 2], "arrival": [None, 3, 2, 4], "duration": 1})

    assert Log.read(frame, gaps=True).arrival.tolist() == [0, 3, 1442, 1446]


def test_read_parses_units_in_cells():
    durations = ["90 s", "2min", "1m 30s", "1,5 h", "PT2M30S", "30"]

    assert read_log(range(6), durations, unit="s").duration.tolist() == [1.5, 2, 1.5, 90, 2.5, 0.5]


def test_read_raises_when_bare_number_has_other_unit_than_cells():
    with pytest.raises(tw.InputError, match=r"got '30'.*Set unit"):
        read_log([0, 1], ["90 s", "30"])


@pytest.mark.parametrize("missing_value", ["", "-", "0"])
def test_fit_parses_durations_when_most_cells_are_missing(missing_value):
    frame = pd.DataFrame(
        {
            "arrival": np.arange(36) * 200,
            "duration": ["0:03:00", missing_value, missing_value] * 12,
            "wait": 20,
            "outcome": ["served", "abandoned", "abandoned"] * 12,
        }
    )

    assert tw.fit(frame, unit="s").durations.tolist() == [3] * 12


@pytest.fixture(params=[9, 13, 20])
def placeholder_frame(request):
    """Every fourth customer abandons after 2 minutes; the others wait for 1."""
    rows = []
    for index in range(16):
        arrival, start, departure = (f"{request.param}:{3 * index + delay:02}:00" for delay in range(3))
        if index % 4:
            rows.append((arrival, start, departure, departure, "served"))
        else:
            rows.append((arrival, "0:00:00", "0:00:00", departure, "abandoned"))
    return pd.DataFrame(rows, columns=["arrival", "start", "finish", "departure", "outcome"])


def test_fit_raises_when_end_of_abandonment_is_placeholder(placeholder_frame):
    with pytest.raises(tw.InputError, match=r"'finish'.*never.*0:00:00.*Set end"):
        tw.fit(placeholder_frame, start="start", end="finish")


def test_fit_treats_placeholder_start_as_missing(placeholder_frame):
    expected_patience = (12 * 1 + 4 * 2) / 4

    bank = tw.fit(placeholder_frame, start="start", end="departure").bank

    assert bank.patience.mean == pytest.approx(expected_patience)


def test_read_raises_when_arrival_is_placeholder():
    with pytest.raises(tw.InputError, match="placeholder"):
        read_log([*format_times("%H:%M:%S"), "0:00:00"])


def test_read_accepts_service_that_ends_at_midnight():
    frame = pd.DataFrame({"arrival": ["23:50", "23:55"], "in": ["23:51", "23:56"], "out": ["23:53", "0:00"]})

    assert Log.read(frame, start="in", end="out").duration.tolist() == [2, 4]


@pytest.mark.parametrize(
    ("arrivals_by_sheet", "expected_arrivals"),
    [
        ({"A": ["9:00", "9:30"], "B": ["9:10"]}, [540, 570, 1990]),
        ({"Mon": ["9:00"], "Tue": ["9:10"]}, [540, 1990]),
        ({"2026-03-02": ["9:00"], "2026-03-04": ["9:10"]}, [540, 3430]),
        ({"Morning": ["9:00"], "Afternoon": ["14:00"]}, [540, 840]),
    ],
)
def test_read_assigns_days_to_sheets(tmp_path, arrivals_by_sheet, expected_arrivals):
    path = write_sheets(tmp_path / "log.xlsx", arrivals_by_sheet)

    assert Log.read(path, sheet="all").arrival.tolist() == expected_arrivals


@pytest.mark.parametrize("is_on_log_sheet", [False, True])
def test_read_ignores_distant_cell(tmp_path, is_on_log_sheet):
    workbook = Workbook()
    for row in (["arrival", "duration"], [1, 5], [2, 6]):
        workbook.active.append(row)
    sheet = workbook.active if is_on_log_sheet else workbook.create_sheet()
    sheet["E2"] = sheet["XFD1048576"] = "note"
    workbook.save(tmp_path / "log.xlsx")

    assert Log.read(tmp_path / "log.xlsx").serialize() == {"arrival": [1, 2], "duration": [5, 6]}


def test_compact_workbook_shortens_empty_ranges_of_ods():
    cell = '<table:table-cell office:value-type="float" office:value="1"/>'
    content = (
        '<office:document-content><office:body><office:spreadsheet><table:table table:name="A">'
        f"<table:table-row>{cell}</table:table-row>"
        '<table:table-row table:number-rows-repeated="20000"><table:table-cell/></table:table-row>'
        f'<table:table-row><table:table-cell table:number-columns-repeated="2000"/>{cell}</table:table-row>'
        "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", content)

    sheet = load_workbook(io.BytesIO(compact_workbook(data.getvalue()))).get_sheet_by_index(0)

    assert (sheet.height, sheet.width) == (1002, 11)


def test_command_line_passes_format_options(tmp_path, capsys):
    path = tmp_path / "log.csv"
    pd.DataFrame({"arrival": format_times("%H.%M"), "gap": 3, "duration": range(1, 19)}).to_csv(path)

    assert not main(["fit", str(path), "--time-format", "%H.%M"])
    assert "09:00" in capsys.readouterr().out
    assert not main(["fit", str(path), "--arrival", "gap", "--gaps"])
    assert not main(["bank", "--log", f"log({str(path)!r}, arrival='gap', gaps=True)"])
