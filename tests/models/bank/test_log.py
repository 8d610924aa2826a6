"""Reading and replaying of logs. These tests also cover the table, number, date and time readers."""

import datetime as dt
import re
from operator import itemgetter

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

import tickwise as tw
from tickwise.models import Bank, Log

CANONICAL_CSV = "arrival,duration\n9:00:30,2.5\n8:59:00,1\n13:15:00,12.25\n"
EXPECTED_COLUMNS = {"arrival": [539, 540.5, 795], "duration": [1, 2.5, 12.25]}
EQUIVALENT_FILES = {
    "canonical": CANONICAL_CSV,
    "crlf": CANONICAL_CSV.replace("\n", "\r\n"),
    "cr": CANONICAL_CSV.replace("\n", "\r"),
    "utf-8-bom": CANONICAL_CSV.encode("utf-8-sig"),
    "utf-16": CANONICAL_CSV.encode("utf-16"),
    "windows-1252": ("Café du Marché\n" + CANONICAL_CSV).encode("cp1252"),
    "tabs": CANONICAL_CSV.replace(",", "\t"),
    "spaces": CANONICAL_CSV.replace(",", "   "),
    "pipes": CANONICAL_CSV.replace(",", " | "),
    "decimal-comma": "sep=;\n" + CANONICAL_CSV.replace(",", ";").replace(".", ","),
    "upper-case-padded": CANONICAL_CSV.upper().replace(",", " , "),
    "title-and-empty-rows": "Calls, first week; all lines\n\n" + CANONICAL_CSV.replace("\n", "\n\n,\n"),
    "trailing-delimiter": CANONICAL_CSV.replace("\n", ",\n"),
    "repeated-header": CANONICAL_CSV.replace("1\n", "1\narrival,duration\n"),
    "quotes-and-12-hour-clock": (
        'duration,note,arrival\n"2,5","a, b",9:00:30 AM\n1,,8:59 am\n"12,25",,1:15:00 p.m.\n'
    ),
    "h-mm-ss-durations": "arrival,duration\n540.5,0:02:30\n539,0:01:00\n795,0:12:15\n",
    "utc-offsets": (
        "arrival,duration\n2026-03-02T09:00:30Z,2.5\n2026-03-02T08:59:00Z,1\n2026-03-02T14:15:00+01:00,12.25\n"
    ),
    "dotted-dates": "arrival;duration\n02.03.2026 09:00:30;2,5\n02.03.2026 08:59;1\n02.03.2026 13:15;12,25\n",
    "month-names": (
        'arrival,duration\n"Mar 2, 2026 9:00:30 AM",2.5\n2 March 2026 8:59,1\n2-Mar-26 13:15,12.25\n'
    ),
    "us-dates": "arrival,duration\n3/2/2026 9:00:30,2.5\n3/2/2026 8:59,1\n3/2/2026 13:15,12.25\n",
}

TIMESTAMPS = pd.to_datetime(["2026-03-02 09:00:30", "2026-03-02 08:59:00", "2026-03-02 13:15:00"])

CSV_IN_SECONDS = 'In,Talk Time\n30,90\n1200,"1,234.5"\n'
EXPECTED_COLUMNS_FROM_SECONDS = {"arrival": [0.5, 20], "duration": [1.5, 20.575]}

SCHEDULED_BANK = Bank(rate=9, service=2, windows=tw.Schedule([0, 1]), opens=540)
TWO_DAY_FRAME = pd.DataFrame(
    {"arrival": ["2026-03-02 9:10", "2026-03-03 9:20", "2026-03-03 10:30"], "duration": 5}
)


@pytest.fixture
def read_columns(tmp_path):
    """Return a function that writes `content` to log.csv and returns the columns read from it."""

    def write_and_read(content, **options):
        path = tmp_path / "log.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Log.read(path, **options).serialize()

    return write_and_read


@pytest.fixture
def two_sheet_workbook_path(tmp_path):
    path = tmp_path / "week.xlsx"
    with pd.ExcelWriter(path) as writer:
        for arrival, sheet_name in enumerate(["Mon", "Tue"]):
            pd.DataFrame({"arrival": [arrival], "duration": [1]}).to_excel(writer, sheet_name=sheet_name)
    return path


# File formats


@pytest.mark.parametrize("content", EQUIVALENT_FILES.values(), ids=EQUIVALENT_FILES)
def test_read_returns_same_columns_for_equivalent_files(read_columns, content):
    assert read_columns(content) == EXPECTED_COLUMNS


def test_read_finds_workbook_table_below_title_on_second_sheet(tmp_path):
    workbook = Workbook()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet()
    rows = [
        ["Monday"],
        [],
        ["Arrival", "Duration"],
        [dt.time(9, 0, 30), 2.5],
        [dt.time(8, 59), 1],
        [dt.time(13, 15), 12.25],
    ]
    for row in rows:
        sheet.append(row)
    workbook.save(tmp_path / "log.xlsx")

    assert Log.read(tmp_path / "log.xlsx").serialize() == EXPECTED_COLUMNS


@pytest.mark.parametrize(("sheet", "expected_arrivals"), [("tue", [1]), ("all", [0, 1])])
def test_read_selects_sheets(two_sheet_workbook_path, sheet, expected_arrivals):
    assert Log.read(two_sheet_workbook_path, sheet=sheet).arrival.tolist() == expected_arrivals


def test_read_raises_when_several_sheets_match(two_sheet_workbook_path):
    with pytest.raises(tw.InputError, match="Mon, Tue"):
        Log.read(two_sheet_workbook_path)


@pytest.mark.parametrize(
    "arrivals",
    [TIMESTAMPS, TIMESTAMPS.tz_localize("Asia/Tokyo"), TIMESTAMPS.time, TIMESTAMPS - TIMESTAMPS.normalize()],
    ids=["naive", "zoned", "time", "timedelta"],
)
def test_read_converts_temporal_dtypes_of_frame(arrivals):
    frame = pd.DataFrame({"arrival": arrivals, "duration": pd.to_timedelta([150, 60, 735], unit="s")})

    assert Log.read(frame).serialize() == EXPECTED_COLUMNS


def test_read_accepts_multiline_cell(read_columns):
    content = 'arrival,duration,note\n1,2,"called back,\nat 3"\n3,4,\n5,6,\n'

    assert read_columns(content)["arrival"] == [1, 3, 5]


# Columns, dates and times


def test_read_applies_column_names_and_unit(read_columns):
    columns = read_columns(CSV_IN_SECONDS, arrival="in", duration="talk_time", unit="s")

    assert columns == EXPECTED_COLUMNS_FROM_SECONDS


@pytest.mark.parametrize(
    "content",
    [
        "arrival,in,out\n23:58,23:59:00,0:01:30\n",
        "arrival,in,out\n2026-03-02 23:58,2026-03-02 23:59,2026-03-03 00:01:30\n",
        "arrival,in,out\n1438,1439,1441.5\n",
    ],
    ids=["clock-times", "timestamps", "numbers"],
)
def test_read_computes_duration_from_start_and_end(read_columns, content):
    assert read_columns(content, start="in", end="out") == {"arrival": [1438], "duration": [2.5]}


def test_read_sorts_stably_by_arrival(read_columns):
    assert read_columns("arrival,duration\n900,3\n5,9\n5,1\n5,4\n")["duration"] == [9, 1, 4, 3]


@pytest.mark.parametrize(
    ("content", "dayfirst", "expected_arrivals"),
    [
        ("date,arrival,duration\n13/02/2026,0:10,1\n12/02/2026,23:50,1\n", None, [1430, 1450]),
        ("arrival,duration\n01/02/2026 0:10,1\n02/02/2026 0:10,1\n", True, [10, 1450]),
    ],
    ids=["date-column", "timestamps"],
)
def test_read_counts_minutes_from_first_midnight(read_columns, content, dayfirst, expected_arrivals):
    assert read_columns(content, dayfirst=dayfirst)["arrival"] == expected_arrivals


@pytest.mark.parametrize(
    ("dates", "dayfirst"),
    [
        (["020326", "030326"], True),
        (["260302", "260303"], None),
        (["26/03/13", "26/03/14"], None),
        (["13/03/26", "14/03/26"], None),
        (["03.01.2026", "03.02.2026"], False),
        (["01.03.2026", "02.03.2026"], None),
    ],
)
def test_read_infers_field_order_of_consecutive_dates(read_columns, dates, dayfirst):
    content = "date,arrival,duration\n" + "".join(f"{date},0:00,1\n" for date in dates)

    assert read_columns(content, dayfirst=dayfirst)["arrival"] == [0, 1440]


def test_read_parses_excel_serial_dates_and_fullwidth_digits(read_columns):
    content = "date,arrival,duration\n46083,9:00,1\n46083,9:18,2\n46084,9:00,\N{FULLWIDTH DIGIT THREE}\n"
    expected_columns = {"arrival": [540, 558, 1440 + 540], "duration": [1, 2, 3]}

    assert read_columns(content) == expected_columns


def test_read_parses_excel_serial_timestamps(read_columns):
    content = "arrival,duration\n46083.375,1\n46083.3875,2\n46083.4,9\n46084.375,3\n"

    assert read_columns(content)["arrival"] == [540, 558, 576, 1440 + 540]


# Invalid files


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        ("", "is empty"),
        ("arrival,duration\n", "no rows"),
        ("arrival,length\n1,2\n", "column 'duration'.*arrival, length"),
        ("arrival,duration,Duration\n1,2,3\n", "2 columns"),
        ("title\n\narrival,duration\n1,2\n3,-4\n", "row 5, column 'duration': .* non-negative, got '-4'"),
        ("arrival,duration\n1,2\n3,\n", "row 3, column 'duration': .* got an empty cell"),
        ("arrival,duration\n1,2\nsoon,3\n", "row 3, column 'arrival': .* got 'soon'"),
        ("arrival,duration\n1,inf\n", "row 2, column 'duration'"),
        ("arrival,duration\n9:00,2\n9:61,3\n", "row 3, column 'arrival'"),
        ("arrival,duration\n9:00,2\n545,3\n", "row 3, column 'arrival'"),
        ("arrival,duration\n1,2,5\n", "row 2 has 3 cells"),
        ("arrival,duration\n1,2:30\n", "h:mm:ss"),
        ('arrival,duration\n1,"1,234"\n', "row 2.*decimal="),
        ("arrival\tduration\n1\t1.250\n2\t300\n", "row 2.*thousands"),
        ("arrival,duration\n01/02/2026 9:00,1\n02/02/2026 9:00,1\n", "row 2.*dayfirst"),
        ("arrival,duration\n2026-02-30 9:00,1\n", "row 2.*must be a date"),
        ('arrival,duration,note\n1,2,"urgent\n3,4,\n5,6,\n', "line 2: unclosed quote"),
        (b"PK\x03\x04 not a workbook", "workbook"),
    ],
)
def test_read_reports_location_and_cause_when_file_is_invalid(read_columns, content, expected_message):
    with pytest.raises(tw.InputError, match=f"log.csv: .*{expected_message}"):
        read_columns(content)


def test_read_raises_when_duration_column_contains_times_of_day(read_columns):
    with pytest.raises(tw.InputError, match=r"row 2, column 'out'.*start and end"):
        read_columns("arrival,out\n9:00:00,9:07:30\n9:05:00,9:11:00\n", duration="out")


# Replay


def test_bank_parses_log_notation(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text(CSV_IN_SECONDS, "utf-8")

    bank = Bank(log=f"log({str(path)!r}, 'in', 'talk time', unit='s')")

    assert bank.log.serialize() == EXPECTED_COLUMNS_FROM_SECONDS


def test_replay_includes_simultaneous_arrivals_and_arrivals_after_close():
    columns = {"arrival": [5, 5, 5, 900], "duration": [9, 1, 4, 3]}

    assert Bank(log=columns).run().metrics["customers"] == 4


def test_replay_aligns_clock_times_with_opening_time():
    run = SCHEDULED_BANK.replace(log=Log.read(TWO_DAY_FRAME, days="tue")).run()

    assert run["customers"]["wait"].tolist() == [40, 0]
    assert tw.by_period(run).index.unique("period").tolist() == ["09:00", "10:00"]


@pytest.mark.parametrize(
    ("opens", "expected_message"), [(540, "for one day"), (0, "over before"), (600, "09:10")]
)
def test_bank_raises_when_log_is_outside_schedule(opens, expected_message):
    with pytest.raises(tw.InputError, match=expected_message):
        SCHEDULED_BANK.replace(log=TWO_DAY_FRAME, opens=opens)


# Generated files

FIRST_MIDNIGHT = dt.datetime(2026, 3, 13)
ARRIVAL_FORMATS = ["%H:%M", "%H:%M:%S", "%I:%M %p", "%Y-%m-%dT%H:%M:%S", "%d/%m/%Y %H:%M"]

delimiters = st.sampled_from(",;\t")
arrival_formats = st.sampled_from(ARRIVAL_FORMATS)
customer_lists = st.lists(
    st.tuples(st.integers(0, 3 * 1440), st.integers(0, 400).map(lambda quarters: quarters / 4)),
    min_size=1,
    max_size=5,
)
"""Lists of (arrival, duration) in minutes."""
arbitrary_cells = st.one_of(
    st.text("0123456789:.,-/ Te+", max_size=12),
    st.sampled_from(["9:00", "2026-01-01 9:00", "1", '"', "٣", "²"]),
)


def format_rows(customers, arrival_format):
    rows = []
    for arrival, duration in customers:
        timestamp = FIRST_MIDNIGHT + dt.timedelta(minutes=arrival)
        rows.append([timestamp.strftime(arrival_format), str(duration), timestamp.date().isoformat()])
    return rows


def write_log(directory, rows, delimiter):
    path = directory / "generated.csv"
    lines = [delimiter.join(row) for row in [["arrival", "duration", "date"], *rows]]
    path.write_text("\n".join(lines), "utf-8")
    return path


@given(customer_lists, arrival_formats, delimiters)
def test_replay_reproduces_generated_log(tmp_path_factory, customers, arrival_format, delimiter):
    path = write_log(tmp_path_factory.getbasetemp(), format_rows(customers, arrival_format), delimiter)
    arrivals, durations = zip(*sorted(customers, key=itemgetter(0)))
    first_midnight = arrivals[0] // 1440 * 1440
    expected_columns = {
        "arrival": [arrival - first_midnight for arrival in arrivals],
        "duration": list(durations),
    }

    bank = Bank(log=path)

    assert bank.log.serialize() == expected_columns
    assert bank.run().metrics["wait"] >= 0


@settings(max_examples=140)
@given(customer_lists, arrival_formats, delimiters, st.data())
def test_replay_includes_every_row_or_reports_location_when_row_is_corrupted(
    tmp_path_factory, customers, arrival_format, delimiter, data
):
    rows = format_rows(customers, arrival_format)
    corrupted_row = data.draw(st.sampled_from(rows))
    column_index = data.draw(st.integers(0, 2))
    corrupted_row[column_index : column_index + 1] = data.draw(st.lists(arbitrary_cells, max_size=2))
    path = write_log(tmp_path_factory.getbasetemp(), rows, delimiter)

    try:
        log = Log.read(path)
    except tw.InputError as error:
        assert re.search(r"generated\.csv: (row|line) \d", str(error))
    else:
        metrics = Bank(log=log).run().metrics
        assert metrics["customers"] == len(customers)
        assert metrics["wait"] >= 0
