"""Parsers of puzzle and solution files."""
