"""The files of speech, captioning and summarization, and cells as a spreadsheet shows them."""

import datetime
import errno
import json
import tempfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from samples import quiet

import bertscore
from bertscore import BERTScoreWarning, InputError, read_rows

TEXTS = ["my uncle sells tractors", "close the window"]
TRANSCRIPTS = {"kaldi": "{id} {text}\n", "trn": "{text} ({id})\n"}
SRT = "1\n00:00:01,000 --> 00:00:02,500\n<i>my uncle</i>\nsells tractors\n\n"
SRT += "2\n00:00:03,000 --> 00:00:04,000\nclose the window\n"
VTT = (
    "WEBVTT\n\nNOTE a comment\n\n00:01.000 --> 00:02.500 line:0\n<v Ann>my uncle sells tractors\n\n"
)
VTT += "second\n00:03.000 --> 00:04.000\nclose the window\n"


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("kind", TRANSCRIPTS)
@pytest.mark.parametrize("stem", ["1034-20871-000", "utt", "", "räum_"])
def test_transcripts_are_refused_with_the_flag_that_pairs_them_by_id(kind, stem):
    lines = [TRANSCRIPTS[kind].format(id=f"{stem}{n}", text=t) for n, t in enumerate(TEXTS * 3)]
    Path("hyp").write_text("".join(lines))
    Path("ref").write_text("".join(reversed(lines)))
    with pytest.raises(InputError, match=f"--input_format {kind}"):
        read_rows("hyp", "ref")
    assert list(read_rows("hyp", "ref", input_format=kind)) == [(t, (t,)) for t in TEXTS * 3]
    assert read_rows("hyp", "ref", input_format="lines").candidates()["hyp"][0] == lines[0].strip()


@pytest.mark.parametrize("lines", [["1990 was dry", "1991 was wet"], ["It fell (2019)", "Yes (a)"]])
def test_numbers_in_sentences_are_not_ids(lines):
    Path("a").write_text("\n".join(lines))
    assert [text for text, _ in read_rows("a", "a")] == lines


def test_subtitles_are_paired_by_their_times():
    names = "a.srt", "b.vtt"
    for name, text in zip(names, (SRT, VTT), strict=True):
        Path(name).write_text(text)
    assert list(read_rows(*names)) == [(text, (text,)) for text in TEXTS]
    Path(names[1]).write_text(VTT.replace("03.000", "03.200"))
    with pytest.raises(InputError, match=r"00:00:03\.000.*--no_id"):
        read_rows(*names)
    assert len(read_rows(*names, id=False)) == 2


@pytest.mark.parametrize(
    "candidates",
    [
        {"101": "A cat.", "205": "A mug."},
        [{"101": "A cat."}, {"205": "A mug."}],
        {"101": [{"caption": "A cat."}], "205": ["A mug."]},
    ],
)
def test_captions_are_rows_by_id(candidates):
    Path("c.json").write_text(json.dumps(candidates))
    Path("r.json").write_text(json.dumps({"205": ["Two mugs.", "A desk."], "101": ["A pet."]}))
    expected = [("A cat.", ("A pet.",)), ("A mug.", ("Two mugs.", "A desk."))]
    assert list(read_rows("c.json", "r.json")) == expected


@pytest.mark.parametrize("name", ["t.jsonl", "t.csv"])
def test_a_list_of_sentences_is_one_text(name):
    frame = pd.DataFrame({"candidate": [["It rained.", "We left."]], "reference": [["A b.", "C."]]})
    frame.to_csv(name) if "csv" in name else frame.to_json(name, orient="records", lines=True)
    assert list(read_rows(name, no_lists=True)) == [("It rained. We left.", ("A b. C.",))]
    with pytest.warns(BERTScoreWarning, match="sentences of one text.*--no_lists"):
        assert list(read_rows(name)) == [("It rained. We left.", ("A b.", "C."))]


def test_overwrite_never_replaces_a_column_that_is_scored(command, scorer):
    frame = pd.DataFrame({"note": ["Rain fell"], "reference": ["It rained"]})
    frame.to_csv("t.csv", index=False)
    status, _, error = command(
        "table", "t.csv", "--candidate", "note", "--overwrite", "-o", "o.csv"
    )
    assert (status, "'note' is an input" in error, Path("o.csv").exists()) == (2, True, False)
    with pytest.raises(InputError, match="'note' is an input"):
        bertscore.score_table(frame, scorer, "note", overwrite=True)


@pytest.mark.parametrize(
    "text",
    [
        'id candidate reference\n1 "Rain fell" "It rained"\n2  Dry\n',
        'id   candidate     reference\n1    "Rain fell"   "It rained" \n2    ""            Dry\n',
    ],
)
def test_a_table_may_be_split_by_spaces(text, command):
    Path("t.csv").write_text(text)
    assert list(read_rows("t.csv", delimiter=" ")) == [
        ("Rain fell", ("It rained",)),
        ("", ("Dry",)),
    ]
    assert command("table", "t.csv", "--delimiter", " ")[0] == 0


@quiet
@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (0.25, "0%", "25%"),
        (0.1235, "0.0%", "12.4%"),
        (1234.5, "#,##0.00", "1,234.50"),
        (0.345, ".000", ".345"),
        (-0.5, "0.00", "-0.50"),
        (7, "00000", "00007"),
        (datetime.datetime(2020, 5, 1), "mmmm yyyy", "May 2020"),
        (datetime.datetime(2020, 5, 1), "[$-409]d\\-mmm\\-yy;@", "1-May-20"),
        (1234.5, '"$"#,##0.00', "1234.5"),
        (6200000, '0.0,,"M"', "6200000"),
        (datetime.time(0, 1, 23, 456000), "mm:ss.0", "00:01:23.456000"),
        (0.5, "# ?/?", "0.5"),
    ],
)
def test_a_workbooks_cell_is_read_as_it_is_shown(value, number_format, shown):
    book = openpyxl.Workbook()
    book.active.append(["candidate", "reference"])
    book.active.append(["a", value])
    book.active["B2"].number_format = number_format
    book.save("t.xlsx")
    rows = read_rows("t.xlsx", role="gold")
    assert list(rows) == [("a", (shown,))]
    assert rows.cells("reference").column("reference") == [value]


@pytest.mark.parametrize("start", [" ", "\n", " \t\n ", "\u00a0"])
def test_a_formula_after_white_space_is_guarded(command, start):
    Path("t.jsonl").write_text(json.dumps({"candidate": f"{start}=1+1", "reference": "a"}))
    assert command("table", "t.jsonl", "-o", "o.csv")[0] == 0
    assert pd.read_csv("o.csv")["candidate"][0] == f"'{start}=1+1"


def test_references_as_sacrebleu_takes_them_are_told_to_be_transposed(scorer):
    with pytest.raises(InputError, match=r"Transpose them, with list\(zip\(\*refs\)\)"):
        scorer.score(["a"] * 5, [["b"] * 5] * 3)


def test_a_missing_field_lists_its_neighbours():
    Path("t.jsonl").write_text(json.dumps({"candidate": "a", "vars": {"gold": "b", "topic": "c"}}))
    with pytest.raises(InputError, match="The keys of 'vars' are: 'gold', 'topic'"):
        read_rows("t.jsonl", reference="vars.reference")


def test_a_full_temporary_folder_is_named(command, monkeypatch):
    def too_large(*arguments):
        raise OSError(errno.EFBIG, "File too large")

    Path("t.jsonl").write_text(json.dumps({"candidate": "a", "reference": "b"}))
    monkeypatch.setattr("bertscore.tables.files.json_tables.write", too_large)
    status, _, error = command("table", "t.jsonl", "-o", "o.jsonl")
    assert status == 2
    assert f"{tempfile.gettempdir()} has no room" in error


@pytest.mark.parametrize(
    "text",
    [
        "WEBVTT\n00:01.000 --> 00:02.000\none two\n\n00:03.000 --> 00:04.000\nthree\n",
        "WEBVTT\n\nNOTES-1\n00:01.000 --> 00:02.000\none two\n\n00:03.000 --> 00:04.000\nthree",
        "WEBVTT\n\n00:01.000 --> 00:02.000\none\n \ntwo\n\n00:03.000 --> 00:04.000\n<I>three</I>",
        "WEBVTT\n\n00:01.000 --> 00:02.000\none two\n \nb\n00:03.000 --> 00:04.000\nthree",
    ],
)
def test_every_cue_of_webvtt_is_read(text):
    Path("a.vtt").write_text(text)
    assert [text for text, _ in read_rows("a.vtt", "a.vtt")] == ["one two", "three"]


def test_sclites_alternatives_are_refused():
    Path("a.trn").write_text("so { um / uh / @ } yes (spk1-1)\n")
    with pytest.raises(InputError, match="line 1, has the alternatives"):
        read_rows("a.trn", "a.trn")
