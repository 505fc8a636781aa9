"""Sizes past which input is refused at once, rather than left to exhaust the machine."""

MAX_CHARACTERS = 2_000_000  # in one text
MAX_REFERENCES = 10_000  # for one candidate
MAX_ALIGNMENT_CELLS = 25_000_000  # candidate tokens times reference tokens
MAX_LINE_CHARACTERS = 100_000_000  # in one line of a table or a JSON file
