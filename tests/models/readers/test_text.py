"""Decoding of text files."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tickwise.models.readers.text import decode_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@given(st.text("abc,;.*\n 1\N{MINUS SIGN}éß€到着", min_size=1))
def test_decode_text_round_trips_unicode_encodings(encoding, text):
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize(
    "text", ["Gesprächsdauer;Tür\n1;2", "é", "durée,arrivée\n" * 5000], ids=["short", "one-character", "long"]
)
def test_decode_text_round_trips_windows_1252(text):
    assert decode_text(text.encode("cp1252")) == text
