"""Files as people really have them give the texts that they meant, or a named cause."""

import csv
import datetime
import gzip
import json
import math
import os
import re
import signal
import subprocess
import sys
import tempfile
import warnings
import zipfile
from argparse import ArgumentParser
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import CANDS, DATA, REFS, TINY, tiny

from bertscore import BERTScoreWarning, InputError, correlate
from bertscore.cli.shared import files as flags
from bertscore.tables.files import csv_tables
from bertscore.text_files import TextFile

NO_MODEL = "-m", "no/such-model", "-l", 1
HEADER = "candidate,reference\n"
TABS = "candidate\treference\n"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(*words, **files):
    """The rows that a command would score, and the warnings. `a_csv=` writes a.csv first."""
    for name, content in files.items():
        Path(name.replace("_", ".")).write_bytes(getattr(content, "encode", lambda c=content: c)())
    flags.add_input(parser := ArgumentParser())
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", BERTScoreWarning)
        rows = list(flags.read_input(parser.parse_args(words)))
    said = " ".join(str(one.message) for one in caught if one.category is BERTScoreWarning)
    return [(row.candidate, *row.references) for row in rows], said


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def save(frame, path):
    kind = path.removesuffix(".gz").rpartition(".")[2]
    if kind in ("csv", "tsv"):
        frame.to_csv(path, sep="\t" if kind == "tsv" else ",")
    elif kind in ("json", "jsonl"):
        frame.to_json(path, orient="records", lines=kind == "jsonl", indent=2 * (kind == "json"))
    else:
        (frame.to_excel if kind == "xlsx" else frame.to_parquet)(path)


@pytest.mark.parametrize("kind", "csv tsv json jsonl xlsx parquet csv.gz jsonl.gz".split())
def test_a_table_is_never_scored_as_lines(command, scorer, kind):
    for name, texts in [("a", CANDS), ("b", REFS)]:
        save(pd.DataFrame({"id": ["x", "y", "z"], "words": texts}), f"{name}.{kind}")
    expected = pytest.approx(scorer.score(CANDS, REFS).f1.mean().item())
    for words in (["-c"], ["table", "-c"]):
        assert (
            json.loads(command(*words, f"a.{kind}", "-r", f"b.{kind}", "--json")[1])["f1"]
            == expected
        )
    out = command("compare", f"a.{kind}", f"b.{kind}", "-r", f"b.{kind}", "--json")[1]
    assert json.loads(out)["systems"][0]["f1"] == expected


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a_json", '["It rained, again", "b"]'),
        ("a_json", '{"text": "It rained, again"}\n{"text": "b"}'),
        ("a_jsonl", '"It rained, again"\n"b"\n'),
        ("a_csv", 'text\n"It rained, again"\nb\n'),
        ("a_csv", 'my_model\n"It rained, again"\nb\n'),
        ("a_txt_gz", gzip.compress(b"It rained, again\nb\n", mtime=0)),
        ("a_txt", "It rained, again\nb\n"),
    ],
    ids=repr,
)
def test_a_file_of_one_column_or_of_lines_gives_its_texts(name, content):
    found = read("-c", name.replace("_", "."), "-r", "r.txt", r_txt="x\ny", **{name: content})
    assert found == ([("It rained, again", "x"), ("b", "y")], "")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a_csv", "It rained, and then it stopped.\nSo, we left.\n"),
        ("a_csv", "Yes\nNo, it did not\n"),
        ("a_txt", '{"city": "Oslo"}\n{"city": "Rome"}\n'),
    ],
)
def test_where_the_name_and_the_content_disagree_a_flag_decides(name, content):
    words = "-c", name.replace("_", "."), "-r", "r.txt"
    with pytest.raises(InputError, match="--input_format lines"):
        read(*words, r_txt="x\ny", **{name: content})
    rows, said = read(*words, "--input_format", "lines")
    assert ([row[0] for row in rows], said) == (content.splitlines(), "")


def test_of_several_text_columns_one_must_be_named():
    words = "-c", "a.csv", "-r", "a.csv"
    with pytest.raises(InputError, match=r"'hyp', 'gold'.*--candidate"):
        read(*words, a_csv="hyp,gold\nIt rained,Rain fell\n")
    assert read(*words, "--candidate", "hyp", "--reference", "gold")[0] == [
        ("It rained", "Rain fell")
    ]


def test_flags_settle_the_header_and_the_delimiter():
    with pytest.raises(InputError, match="--header_row"):
        read("-c", "a.csv", "-r", "a.csv", a_csv="1,It rained.,Rain fell.\n")
    columns = "--candidate", "2", "--reference", "3", "--header_row", "0"
    assert read("a.csv", *columns)[0] == [("It rained.", "Rain fell.")]
    content = "note\n" * 40 + "candidate~reference\na, b~c\n"
    assert read("a.csv", "--delimiter", "~", "--header-row", "41", a_csv=content)[0] == [
        ("a, b", "c")
    ]


def test_names_with_spaces_that_are_no_files_are_not_scored(command):
    status, _, err = command("-c", "my hyps.txt", "-r", "my refs.txt")
    assert (status, "No such file: my hyps.txt" in err) == (2, True)
    assert command("-c", "See example.com", "-r", "this and/or that")[0] == 0


def test_nested_fields_are_reached_with_dots():
    row = {"output": {"choices": [{"text": "a"}]}, "gold": [{"text": "b"}, {"text": "c"}]}
    words = "a.jsonl", "--reference", "gold.text", "--candidate"
    assert read(*words, "output.choices.0.text", a_jsonl=json.dumps(row))[0] == [("a", "b", "c")]
    with pytest.raises(InputError, match=r"no column 'output\.text'"):
        read(*words, "output.text")


@pytest.mark.parametrize(
    "cell",
    [
        "['It rained' 'Rain fell']",
        "['It rained'\n 'Rain fell']",
        "('It rained', 'Rain fell')",
        '["It rained", null, "Rain fell"]',
    ],
)
def test_a_cell_that_spells_a_list_is_one_whatever_the_other_rows_hold(cell):
    pd.DataFrame({"candidate": ["a", "b"], "reference": [cell, "plain"]}).to_csv("a.csv")
    rows, said = read("a.csv")
    assert [tuple(filter(None, row)) for row in rows] == [
        ("a", "It rained", "Rain fell"),
        ("b", "plain"),
    ]
    assert re.search("list in line 2.*one text in line [34].*--no_lists", said)
    assert read("a.csv", "--no_lists") == ([("a", cell), ("b", "plain")], "")


@pytest.mark.parametrize("other", ["a\tb\n", 'he said "no"\tb\n', '"Rain," she said\tb\n'])
def test_quotes_in_a_tsv_that_can_be_read_in_two_ways_are_pointed_out(other):
    assert "--quoting" in read("a.tsv", a_tsv=TABS + '"Rain fell"\tRain fell\n' + other)[1]
    rows, said = read("a.tsv", "--quoting", "none")
    assert (rows[0], said) == (('"Rain fell"', "Rain fell"), "")


def test_a_tsv_swallows_no_rows():
    with pytest.raises(InputError, match=r"line 2.*--quoting none"):
        read("a.tsv", a_tsv=TABS + '"open\ta\nshort\nshut"\tc\n')
    assert len(read("a.tsv", "--quoting", "none")[0]) == 3


def test_a_space_before_a_quoted_cell_is_padding():
    content = 'candidate, reference\n"The cat sat.", "The cat, too."\n a, b\n'
    assert read("a.csv", a_csv=content) == ([("The cat sat.", "The cat, too."), (" a", " b")], "")


def test_the_first_row_that_names_the_columns_is_the_header():
    rows, said = read("a.csv", a_csv=",candidate,reference\n0,a,b\n1,Candidate,Reference\n2,c,d\n")
    assert rows == [("a", "b"), ("c", "d")]
    assert "repeated in line 3" in said


def test_headers_that_joining_files_has_left_inside_them_are_not_scored():
    files = {"a_csv": "candidate\na\ncandidate\nc\n", "b_csv": "reference\nb\nreference\nd\n"}
    assert read("-c", "a.csv", "-r", "b.csv", **files)[0] == [("a", "b"), ("c", "d")]
    rows, said = read("-c", "a.csv", "-r", "b.csv", **files | {"b_csv": "reference\nb\nx\nd\n"})
    assert rows[1] == ("candidate", "x")
    assert "line 3 of a.csv, which is read as a text" in said


@pytest.mark.parametrize("flag", ["utf-16-le", "utf-16", "cp1252", "cp1251", "gb18030"])
@pytest.mark.parametrize(
    "text", ["The cat sat.\n\n", "Zoë’s café 🙂\n", "Поезд опоздал.\n", "下雨了\n"]
)
@pytest.mark.parametrize("saved_as", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_encoding_flag_leaves_a_unicode_file_alone(flag, text, saved_as):
    Path("a.txt").write_text(text, saved_as)
    assert "".join(TextFile("a.txt", flag).lines()) == text


def test_a_cut_gzip_file_is_named():
    with pytest.raises(InputError, match=r"a\.csv\.gz is damaged"):
        read("a.csv.gz", a_csv_gz=gzip.compress((HEADER + "a,b\n" * 99).encode())[:-12])


def test_a_workbooks_escapes_are_undone_and_done_again(command):
    texts = "one\r\ntwo\x07", "_x0041_"
    Path("in.jsonl").write_text(json.dumps({"candidate": texts[0], "reference": texts[1]}))
    command("table", "in.jsonl", "-o", "out.xlsx")
    with zipfile.ZipFile("out.xlsx") as archive:
        stored = b"".join(map(archive.read, archive.namelist()))
    assert b"one_x000D_\ntwo_x0007_" in stored
    assert b"_x005F_x0041_" in stored
    assert read("out.xlsx")[0] == [texts]


def test_shared_strings_are_unescaped_once():
    with xlsxwriter.Workbook("a.xlsx") as book:  # it stores text as Excel does
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["candidate", "reference"])
        sheet.write_row(1, 0, ["a\rb", "_x0041_"])
    assert read("a.xlsx")[0] == [("a\rb", "_x0041_")]


def test_a_formula_without_a_result_is_refused_only_where_it_is_needed():
    workbook(["candidate", "reference", "n"], ["a", "=TRIM(C2)", "b"]).save("a.xlsx")
    with pytest.raises(InputError, match=r"cell B2.*TRIM"):
        read("a.xlsx")
    assert read("a.xlsx", "--reference", "n")[0] == [("a", "b")]


@pytest.mark.parametrize("cell", ["A1048576", "Z1", "XFD1"])
def test_a_styled_empty_cell_changes_nothing(command, cell):
    book = workbook(["candidate", "reference"], ["a", "b"])
    book.active[cell].font = openpyxl.styles.Font(bold=True)
    book.save("a.xlsx")
    assert json.loads(command("table", "a.xlsx", "-o", "out.xlsx", "--json")[1])["count"] == 1
    assert openpyxl.load_workbook("out.xlsx").active["E1"].value == "f1"


def test_a_date_is_scored_as_its_text():
    workbook(["candidate", "reference"], [datetime.datetime(2007, 6, 14), "a"]).save("a.xlsx")
    rows, said = read("a.xlsx")
    assert (rows, "scored as text" in said) == ([("2007-06-14", "a")], True)


@pytest.mark.parametrize("name", ["correlate", "tune"])
def test_unrated_rows_and_a_total_are_left_out_with_a_count(command, name):
    rated = "".join(f'x,"{c}",{r},{n}\n' for n, (c, r) in enumerate(zip(CANDS, REFS, strict=True)))
    gaps = "".join(f"x,a,b,{gap}\n" for gap in ("", "null", "NaN", "n/a"))
    Path("clean.csv").write_text("id,candidate,reference,human\n" + rated)
    Path("a.csv").write_text("id,candidate,reference,human\n" + gaps + rated + "Total,,,12.0\n")
    model = ("-m", TINY / "roberta", *["-l", 2] * (name == "correlate"))
    (_, clean, _), (_, out, err) = (
        command(name, f, "--json", model=model) for f in ("clean.csv", "a.csv")
    )
    assert json.loads(out)["pearson"] == pytest.approx(json.loads(clean)["pearson"], abs=1e-3)
    assert "4 of 7 rows have no rating" in err
    assert "no text on either side, and are left out (the first in line 9" in err


def test_a_missing_score_is_not_taken_for_a_number():
    with pytest.raises(InputError, match=r"scores\[1\] is missing"):
        correlate([1, math.nan, 3, 4], [1, 2, 3, 4])


def test_reading_changes_no_global_state():
    before = csv.field_size_limit()
    tiny(rescale_with_baseline=True, baseline_path=DATA / "baseline-version-1.csv")
    assert len(read("a.csv", a_csv=HEADER + "a" * 2 * before + ",b\n")[0]) == 1
    assert csv.field_size_limit() == before


def test_baseline_reads_a_table_too(command):
    Path("a.jsonl").write_text("".join(json.dumps({"n": 1, "text": t}) + "\n" for t in CANDS))
    Path("a.txt").write_text("\n".join(CANDS))
    for name in ("a.jsonl", "a.txt"):
        command("baseline", name, "-o", f"{name}.csv", model=("-m", TINY / "roberta"))
    assert Path("a.jsonl.csv").read_text() == Path("a.txt.csv").read_text()


PIECES = [
    '"',
    '""',
    ",",
    ";",
    "\t",
    "\n",
    "\r\n",
    "\r",
    " ",
    "'",
    "\\",
    "|",
    "a",
    "é",
    "🙂",
    "{",
    "007",
    "N/A",
    "\u2028",
]
awkward = (
    st.lists(st.sampled_from(PIECES), max_size=5)
    .map("".join)
    .flatmap(lambda text: st.sampled_from([f"x{text}", f"{text}x", f"{text}x{text}"]))
)


def with_csv(path, rows, **how):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, **how).writerows([("candidate", "reference"), *rows])


def with_json(path, rows, **how):
    records = [{"candidate": candidate, "reference": reference} for candidate, reference in rows]
    Path(path).write_text(json.dumps(records, **how), "utf-8")


def with_pandas(path, rows):
    save(pd.DataFrame(rows, columns=["candidate", "reference"]), path)


def with_openpyxl(path, rows):
    workbook(("candidate", "reference"), *rows).save(path)


@pytest.mark.parametrize(
    ("path", "write", "how"),
    [
        *((f"a.{kind}", with_pandas, {}) for kind in "csv tsv json jsonl parquet csv.gz".split()),
        ("a.csv", with_csv, {"delimiter": ";"}),
        ("a.tsv", with_csv, {"delimiter": "\t"}),
        ("a.tsv", with_csv, {"delimiter": "\t", "quoting": csv.QUOTE_ALL}),
        ("a.json", with_json, {"ensure_ascii": False, "indent": 1}),
        ("a.xlsx", with_openpyxl, {}),
    ],
)
@settings(max_examples=60)
@given(rows=st.lists(st.tuples(awkward, awkward), min_size=1, max_size=4))
def test_any_table_of_awkward_texts_is_read_back_or_refused_with_a_cause(path, write, how, rows):
    if write is with_openpyxl:  # it writes a carriage return bare, which XML reads as a line feed
        rows = [tuple(re.sub("\r\n?", "\n", text) for text in row) for row in rows]
    write(path, rows, **how)
    try:
        found = read(path)[0]
    except InputError as error:
        cause = str(error)
    else:
        cause = None
    if cause:
        assert re.search("--quoting|line feed", cause)
        found = rows if "line feed" in cause else read(path, "--quoting", "csv")[0]
    if write is with_pandas and path.endswith("sv"):  # a row's last, bare "\r" is part of a CRLF
        found, rows = ([(c.lstrip("\r"), r.rstrip("\r")) for c, r in t] for t in (found, rows))
    assert found == rows


def test_json_output_is_an_array_of_valid_json(command):
    Path("a.jsonl").write_text('{"candidate": "a", "reference": "a", "x": {"y": [NaN, -Infinity]}}')
    for name in ("out.json", "out.jsonl"):
        command("table", "a.jsonl", "-o", name)
    (row,) = json.loads(Path("out.json").read_text(), parse_constant=pytest.fail)
    assert row == json.loads(Path("out.jsonl").read_text(), parse_constant=pytest.fail)
    assert (row["x"], row["f1"]) == ({"y": [None, None]}, pytest.approx(1))


def test_a_file_in_a_read_only_folder_is_refused_before_the_model_loads(command, monkeypatch):
    for name in ("a.csv", "out.csv"):
        Path(name).write_text(HEADER + "a,b\n")
    monkeypatch.setattr(os, "access", lambda path, mode: not os.path.isdir(path))  # root may write
    assert "permission denied" in command("table", "a.csv", "-o", "out.csv", model=NO_MODEL)[2]


def test_on_a_full_disk_the_old_file_stays_and_the_scores_are_kept(
    command, monkeypatch, tmp_path_factory
):
    real, here = csv_tables.write_rows, Path.cwd()

    def write_rows(file, *arguments):
        real(file, *arguments)
        if Path(file.name).parent == here:
            raise OSError(28, "No space left on device")

    Path("a.csv").write_text(HEADER + "a,a\n")
    Path("out.csv").write_text("old")
    monkeypatch.setattr(csv_tables, "write_rows", write_rows)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path_factory.mktemp("spare")))
    status, out, err = command("table", "a.csv", "-o", "out.csv")
    spare = re.search(r"write out\.csv: No space.* saved as (\S+) instead", err)[1]
    assert (status, "F1: 1.0000" in out) == (2, True)
    assert pd.read_csv(spare)["f1"].item() == pytest.approx(1)
    assert (sorted(os.listdir()), Path("out.csv").read_text()) == (["a.csv", "out.csv"], "old")


@pytest.mark.parametrize("output", ["out.parquet", "out.csv"])
def test_a_timestamp_out_of_range_is_passed_through(command, output):
    when = pa.array([10**15], pa.timestamp("ms"))
    pq.write_table(pa.table({"candidate": ["a"], "reference": ["a"], "when": when}), "a.parquet")
    assert command("table", "a.parquet", "-o", output)[0] == 0
    if output == "out.csv":
        assert re.search("33658|1000000000000000", Path(output).read_text())
    else:
        assert pq.read_table(output)["when"].combine_chunks() == when


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet", "xlsx"])
def test_overwrite_replaces_the_scores_of_an_earlier_run(command, kind):
    Path("a.csv").write_text("candidate,reference,gold\na,b,a\n")
    command("table", "a.csv", "-o", f"once.{kind}")
    again = "table", f"once.{kind}", "--reference", "gold", "-o", f"twice.{kind}"
    assert "--overwrite" in command(*again)[2]
    assert command(*again, "--overwrite")[2] == ""
    command("table", f"twice.{kind}", "-o", "last.csv")
    frame = pd.read_csv("last.csv")
    assert (frame["f1"].item(), frame.shape) == (pytest.approx(1), (1, 11))


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_sigterm_leaves_no_copy_of_the_input(tmp_path):
    (spool := tmp_path / "spool").mkdir()
    words = [sys.executable, "-m", "bertscore", "-c", "-", "-r", "-", "--lang", "en"]
    env = os.environ | {"TMPDIR": str(spool)}
    with subprocess.Popen(words, stdin=subprocess.PIPE, env=env) as process:
        process.stdin.write(b"a line\n" * 100_000)  # more than a pipe holds: the copying has begun
        assert os.listdir(spool)
        process.send_signal(signal.SIGTERM)
        process.stdin.close()
        assert process.wait() == 143
    assert not os.listdir(spool)


@pytest.mark.parametrize(
    ("name", "content"), [("a.csv", ""), ("a.jsonl", ""), ("a.jsonl", "\n\n"), ("a.json", "[]")]
)
def test_an_empty_table_is_called_empty(command, name, content):
    Path(name).write_text(content)
    status, _, error = command("table", name)
    assert status == 2
    assert f"{name} is empty" in error
