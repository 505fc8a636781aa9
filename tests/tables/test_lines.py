"""A file's name or a flag decides whether it is a table. Its content may only stop a run."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from bertscore import InputError, read_rows

KINDS = {
    "sentences": ["Candidate, reference, and source are the inputs.", "Yes; no.", '"Go," he said.'],
    "codes": ["COVID-19 cases rose.", "H1N1 is a flu.", "B12", "utt1 was lost (2019)"],
    "dates": ["2020-01-05", "2021-11-30", "1999-12-31", "2004-02-29", "2010-06-01", "2011-07-04"],
    "json": ['{"candidate": "Smith", "votes": 3}', '{"a": [1]}', "[1, 2]", '"text"', "null", "{"],
    "markdown": ["# Title", "| a | b |", "- item", "1. First", "```", "[link](x.md)", "<b>so</b>"],
    "source": ["def f(a,b):", "\treturn a", "x = {", "}", "for (i=0;i<n;i++)", "a\tb", "// 1"],
}
SENTENCES = ["The cat sat, and slept.", 'He said "no"; she left.', "It rained all day."]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(name, lines):
    Path(name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    return name


def test_any_file_of_lines_is_read_line_for_line_or_refused_with_the_flag():
    draw, refusals = random.Random(0), []
    for _ in range(500):
        pool = [
            line for kind in draw.sample(list(KINDS), draw.randint(1, 3)) for line in KINDS[kind]
        ]
        count = draw.randint(1, 7)
        ours, theirs = draw.choices(pool, k=count), draw.choices(pool, k=count)
        files = written("a.txt", ours), written("b", theirs)
        try:
            rows = read_rows(*files)
        except InputError as error:
            refusals.append(str(error))
            rows = read_rows(*files, input_format="lines")
        assert list(rows) == [(a, (b,)) for a, b in zip(ours, theirs, strict=True)]
    assert 0 < len(refusals) < 75
    assert all("--input_format lines" in message for message in refusals)


@pytest.mark.parametrize("kind", ["sentences", "codes", "dates"])
def test_how_a_word_looks_stops_nothing(kind):
    files = written("a.txt", KINDS[kind]), written("b.txt", KINDS[kind][::-1])
    assert [text for text, _ in read_rows(*files)] == KINDS[kind]


@pytest.mark.parametrize(
    ("lines", "flag"),
    [
        (['{"candidate": "Smith", "votes": 3}'], "jsonl"),
        (json.dumps([{"text": "a"}, {"text": "b"}], indent=1).splitlines(), "jsonl"),
        (json.dumps(["a"] * 500, indent=1).splitlines(), "jsonl"),
        (["id,text", "1,The cat sat."], "csv"),
        (["Results", "candidate;reference", "a;b"], "csv"),
        (["1000268201_693b08cb0e.jpg#0\tA dog runs."], "tsv"),
        (["A cat sat.\tThe cat sat.", "It rained.\tRain fell."], "tsv"),
        ([f"LJ001-000{n}|Some words" for n in range(5)], "csv"),
        (["WEBVTT", "", "00:01.000 --> 00:02.000", "Hi"], "vtt"),
        (["1", "00:00:01,000 --> 00:00:02,000", "Hi"], "srt"),
    ],
)
def test_a_table_given_as_lines_is_refused_with_its_format(lines, flag):
    with pytest.raises(InputError, match=f"--input_format {flag}"):
        read_rows(written("a.txt", lines), written("b.txt", lines))


def test_the_flags_that_the_errors_name_read_those_files():
    written("a.txt", [f"LJ001-000{n}|text {n}" for n in range(5)])
    written("b.txt", [f"LJ001-000{n}|gold {n}" for n in reversed(range(5))])
    how = {"header_row": 0, "id": "1", "candidate": "2", "reference": "2"}
    rows = read_rows("a.txt", "b.txt", input_format="csv", **how)
    assert list(rows) == [(f"text {n}", (f"gold {n}",)) for n in range(5)]
    files = written("a.txt", ["x, y"]), written("b.txt", ["one, two\tthree"])
    rows = read_rows(*files, input_format="tsv", header_row=0, reference=["1", "2"])
    assert list(rows) == [("x, y", ("one, two", "three"))]


@pytest.mark.parametrize("lines", [['{"out": "a", "gold": "b"}'], ["out\tgold", "a\tb"]])
def test_a_flag_for_a_column_makes_a_table_of_any_name(lines):
    name = written("t.txt", lines)
    assert list(read_rows(name, candidate="out", reference="gold")) == [("a", ("b",))]
    assert list(read_rows(name, written("r.txt", ["c"]), candidate="out")) == [("a", ("c",))]


@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx"])
@pytest.mark.parametrize("header", ["text", "model_output", "Generated summary", 0, None])
def test_one_column_is_read_whole_with_or_without_a_header(ending, header):
    frame, name = pd.DataFrame({header: SENTENCES}), f"a.{ending}"
    how = {"index": False, "header": header is not None}
    if ending == "xlsx":
        frame.to_excel(name, **how)
    else:
        frame.to_csv(name, sep="," if ending == "csv" else "\t", **how)
    assert [text for text, _ in read_rows(name, name)] == SENTENCES


@pytest.mark.parametrize(
    "lines", [["Paris", "Rome"], ["1,Paris", "2,Rome"], ["Results,", "n,city", "1,Rome"]]
)
def test_a_first_row_that_may_be_a_text_is_never_dropped(lines):
    with pytest.raises(InputError, match="--header_row"):
        read_rows(written("a.csv", lines), "a.csv")


@pytest.mark.parametrize("title", ["sep=,", "Results of the run,", "# exported today"])
def test_a_title_above_a_usual_header_is_skipped(title):
    name = written("a.csv", [title, "id,text", "1,Paris", "2,Rome"])
    assert [text for text, _ in read_rows(name, name)] == ["Paris", "Rome"]


def test_several_assistant_messages_in_a_cell_are_several_references():
    messages = [{"role": "assistant", "content": text} for text in ("one", "two")]
    row = {"candidate": "a", "reference": messages}
    pd.DataFrame([row]).to_csv("t.csv")
    for name in (written("t.jsonl", [json.dumps(row)]), "t.csv"):
        assert list(read_rows(name)) == [("a", ("one", "two"))]


def test_labels_may_be_the_lines_of_a_file(command):
    systems = written("a.txt", SENTENCES * 2), written("b.txt", SENTENCES[::-1] * 2)
    call = "compare", *systems, "-r", "a.txt", "--json"
    status, out, _ = command(*call, "--by", written("by.txt", ["news"] * 3 + ["talk"] * 3))
    assert (status, '"news"' in out, '"talk"' in out) == (0, True, True)
    status, _, error = command(*call, "--documents", written("docs.txt", ["d1", "d2"]))
    assert (status, "2 lines for 6 segments" in error) == (2, True)


def test_a_blank_last_candidate_fills_its_pool(command):
    name = written("pool.txt", ["a cat", "a cat", "a dog", "rain", "rain", "", ""])
    assert command("select", name, "--pool_size", "3")[:2] == (0, "a cat\nrain\n")


def test_redirected_output_is_utf8_in_any_locale():
    name = written("t.csv", ["Привет,new", "1,2", "3,5"])
    call = [sys.executable, "-m", "bertscore", "compare", name, "--scores", "Привет", "new"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    output = subprocess.run(call, env=environment, capture_output=True, check=True).stdout
    assert "Привет" in output.decode()
