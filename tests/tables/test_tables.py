"""`score_table` and `bertscore table`: every value comes back, with the scores beside it."""

import csv
import datetime
import json
import re
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from samples import CANDS, REFS, assert_same, tiny

from bertscore import BERTScoreWarning, score_table
from bertscore.tables.files.formats import FORMATS

ROWS = [
    ["id", "candidate", "reference"],
    ["007", "None", "N/A"],
    ["1.10", 'a "quoted",\nsecond line', "null"],
    ["1e3", " padded; ", "Zoë"],
]


def write_rows(path, rows):
    header, *body = rows
    if path.endswith("xlsx"):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    elif path.endswith("parquet"):
        pq.write_table(pa.table(list(map(list, zip(*body, strict=True))), names=header), path)
    elif path.endswith("json"):
        Path(path).write_text(json.dumps([dict(zip(header, r, strict=True)) for r in body]))
    elif path.endswith("jsonl"):
        Path(path).write_text(
            "".join(json.dumps(dict(zip(header, r, strict=True))) + "\n" for r in body)
        )
    else:
        with open(path, "w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter="\t" if path.endswith("tsv") else ",").writerows(rows)


def read_rows(path):
    if path.endswith("xlsx"):
        return [list(row) for row in openpyxl.load_workbook(path, data_only=True).active.values]
    if path.endswith(("csv", "tsv")):
        with open(path, newline="", encoding="utf-8") as file:
            return list(csv.reader(file, delimiter="\t" if path.endswith("tsv") else ","))
    if path.endswith("parquet"):
        records = pq.read_table(path).to_pylist()
    elif path.endswith("json"):
        records = json.loads(Path(path).read_text("utf-8"))
    else:
        records = [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]
    return [list(records[0]), *(list(record.values()) for record in records)]


def summary(result):
    assert result[0] == 0, result[2]
    return json.loads(result[1])


@pytest.mark.parametrize("target", FORMATS)
@pytest.mark.parametrize("source", FORMATS)
def test_every_value_comes_back_between_any_two_formats(command, scorer, source, target):
    write_rows(f"in.{source}", ROWS)
    assert command("table", f"in.{source}", "-o", f"out.{target}")[0] == 0
    found = read_rows(f"out.{target}")
    assert [row[:3] for row in found] == ROWS
    assert found[0][3:] == ["precision", "recall", "f1", "note"]
    expected = scorer.score([row[1] for row in ROWS[1:]], [row[2] for row in ROWS[1:]])
    assert_same([[float(row[column]) for row in found[1:]] for column in (3, 4, 5)], expected)


@pytest.mark.parametrize(
    "content",
    [
        "candidate;reference\na, b;c\n",
        "candidate\treference\na, b\tc\n",
        'Results, May\n\nCandidate ,REFERENCE\n"a, b",c\n',
        "sep=;\ncandidate;reference;\na, b;c;\n;;\n\n",
        '\ufeff"candidate","reference"\r\n"a, b","c"\r\n',
    ],
)
def test_a_spreadsheets_csv_reads_as_the_clean_one(command, scorer, content):
    Path("in.csv").write_bytes(content.encode())
    found = summary(command("table", "in.csv", "--json"))
    assert (found["count"], found["f1"]) == (1, pytest.approx(scorer.score("a, b", "c").f1.item()))


def test_quotes_in_an_unquoted_tsv_are_text(command):
    rows = [["candidate", "reference"], ['"Rain," she said', "a"], ['"open', "b"], ['shut"', "c"]]
    Path("in.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
    command("table", "in.tsv", "-o", "out.jsonl")
    assert [row[:2] for row in read_rows("out.jsonl")] == rows


def test_an_empty_cell_keeps_its_row_with_a_note_and_counts(command):
    Path("in.csv").write_text("candidate,reference\na,a\n,b\n,\nc,c\n")
    found = summary(command("table", "in.csv", "-o", "out.csv", "--json"))
    assert (found["count"], found["notes"]) == (3, {"blank text": 1})
    assert found["f1"] == pytest.approx(2 / 3)
    assert [row[-2:] for row in read_rows("out.csv")[2:4]] == [["0.0", "blank text"], ["", ""]]


def test_references_can_be_columns_or_lists(command, scorer):
    expected = pytest.approx(scorer.score(CANDS[0], REFS).f1.item())
    write_rows("wide.csv", [["candidate", "a", "b", "c"], [CANDS[0], *REFS]])
    assert summary(command("table", "wide.csv", "--json", "--reference", *"abc"))["f1"] == expected
    write_rows("list.jsonl", [["candidate", "references"], [CANDS[0], REFS]])
    assert summary(command("table", "list.jsonl", "-o", "list.csv", "--json"))["f1"] == expected
    assert summary(command("table", "list.csv", "--json"))["f1"] == expected


def test_a_formula_stays_text(command):
    texts = ["=1+1", "@SUM(A1)", "-0.5"]
    write_rows("in.jsonl", [["candidate", "reference"], *([text, "a"] for text in texts)])
    for words, expected in [
        (["out.xlsx"], texts),
        (["out.csv"], ["'=1+1", "'@SUM(A1)", "-0.5"]),
        (["out.csv", "--no-formula-guard"], texts),
    ]:
        command("table", "in.jsonl", "-o", *words)
        assert [row[0] for row in read_rows(words[0])[1:]] == expected


def test_a_workbook_keeps_its_title_types_and_other_sheets(command):
    day = datetime.datetime(2026, 1, 2)
    write_rows("in.xlsx", [["Report"], ["day", "candidate", "reference"], [day, 42, "forty"]])
    book = openpyxl.load_workbook("in.xlsx")
    book.create_sheet("Notes").append(["keep me"])
    book.save("in.xlsx")
    assert "scored as text" in command("table", "in.xlsx", "-o", "out.xlsx")[2]
    title, _, row = read_rows("out.xlsx")
    assert (title[0], row[:3]) == ("Report", [day, 42, "forty"])
    assert openpyxl.load_workbook("out.xlsx")["Notes"]["A1"].value == "keep me"


def test_json_lines_come_back_as_written(command):
    line = '{"n": 1.10, "big": 12345678901234567890123, "candidate": "a", "reference": "\\u00e9"'
    Path("in.jsonl").write_text(line + '}\n{"candidate": "b", "reference": "b"}\n')
    command("table", "in.jsonl", "-o", "out.jsonl")
    first, second = Path("out.jsonl").read_text().splitlines()
    assert first.startswith(line + ', "precision"')
    assert "big" not in second


def test_groups_and_worst_rows_are_reported(command, scorer):
    write_rows(
        "in.csv", [["system", "candidate", "reference"], *zip("aab", CANDS, REFS, strict=True)]
    )
    f1 = scorer.score(CANDS, REFS).f1
    found = summary(command("table", "in.csv", "--by", "system", "--worst", 1, "--json"))
    assert found["groups"]["a"]["f1"] == pytest.approx(f1[:2].mean().item())
    assert [row["candidate"] for row in found["worst"]] == [CANDS[f1.argmin()]]
    assert f"line {f1.argmin() + 2} of in.csv" in command("table", "in.csv", "--worst", 1)[1]


@pytest.mark.parametrize(
    ("name", "content", "output", "message"),
    [
        ("in.csv", "hyp,gold\na,b\n", "o.csv", "no column 'candidate'.*'hyp', 'gold'"),
        ("in.csv", "candidate,reference\na,b\n", "./in.csv", "would replace the input"),
        ("in.csv", "candidate,reference\na,b,c\n", "o.csv", "line 2, has 3 cells"),
        ("in.csv", 'candidate,reference\n"a,b\nc,d\n', "o.csv", "line 2.*quote"),
        ("in.csv", f"candidate,reference\n{'a' * 40_000},b\n", "o.xlsx", "line 2.*cannot hold"),
        (
            "in.jsonl",
            '{"candidate": "a", "reference": "b", "m": {}}',
            "o.parquet",
            "cannot hold.*'m'",
        ),
        ("in.csv", "candidate,reference\na,b\n", "o.doc", "format of o.doc"),
        ("in.csv", "candidate,reference\n", "o.csv", "no rows"),
        ("in.jsonl", '{"candidate": "a"}\n{oops\n', "o.csv", "line 2.*not valid JSON"),
        (
            "in.jsonl",
            '{"candidate": {}, "reference": "a"}',
            "o.csv",
            "line 1.*not a text.*candidate.text",
        ),
        ("in.xlsx", "text", "o.csv", "not a readable"),
        ("in.parquet", "text", "o.csv", "not a readable"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named_before_any_model_loads(command, name, content, output, message):
    Path(name).write_text(content)
    status, _, err = command("table", name, "-o", output, model=("-m", "no/such-model", "-l", 1))
    assert status == 2
    assert re.search(message, err)
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [(name, content)]


def test_a_frame_is_copied_and_scored_by_position():
    frame = pd.DataFrame({"out": [*CANDS, None], "gold": [*REFS, "a"]}, index=[3, 3, 1, 0])
    with pytest.warns(BERTScoreWarning, match="blank"):
        found = score_table(frame, tiny(idf=True), "out", "gold")
    pd.testing.assert_frame_equal(found[["out", "gold"]], frame)
    expected = tiny(idf=True, idf_sents=[*REFS, "a"]).score(CANDS, REFS)
    assert_same(found[["precision", "recall", "f1"]].to_numpy()[:3].T.tolist(), expected)
    assert found["note"].tolist() == ["", "", "", "blank text"]


def test_the_users_own_f1_column_is_not_overwritten(scorer):
    frame = pd.DataFrame({"candidate": ["a"], "reference": ["a"], "f1": [7]})
    with pytest.warns(BERTScoreWarning, match="bertscore_f1"):
        found = score_table(frame, scorer)
    assert (found["f1"][0], found["bertscore_f1"][0]) == (7, pytest.approx(1))


def test_sheet_chooses_between_sheets_with_the_same_columns(command):
    book = openpyxl.Workbook()
    for sheet, rows in [(book.active, 1), (book.create_sheet("New"), 2)]:
        for row in [["candidate", "reference"], *[["a", "b"]] * rows]:
            sheet.append(row)
    book.save("in.xlsx")
    assert "Choose one with --sheet" in command("table", "in.xlsx")[2]
    assert summary(command("table", "in.xlsx", "--sheet", "New", "--json"))["count"] == 2
    assert "has no sheet 'Old'" in command("table", "in.xlsx", "--sheet", "Old")[2]
