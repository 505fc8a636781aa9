"""Rows joined by id, the outputs of other tools, and files that are damaged or too large."""

import gzip
import json
import os
import random
import sys
import threading
import warnings
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter
from samples import CANDS, REFS, classifier, quiet
from test_reading import in_an_empty_folder, read, save  # noqa: F401

from bertscore import InputError, read_rows
from bertscore.storage import store

KINDS = "csv tsv json jsonl xlsx parquet csv.gz".split()
NO_MODEL = "-m", "no/such-model", "-l", 1


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    return "-m", classifier(tmp_path_factory.mktemp("nli") / "model")


def jsonl(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@quiet
@pytest.mark.parametrize("seed", range(len(KINDS)))
def test_shuffled_rows_in_any_two_formats_give_the_same_results_by_id(command, judge, seed):
    chance, ids = random.Random(seed), list(range(6))
    words = " ".join(CANDS).split()
    texts = {
        side: [" ".join(chance.sample(words, 4)) for _ in ids]
        for side in ("candidate", "reference")
    }
    whole = pd.DataFrame({"id": ids, **texts})
    whole.to_json("whole.jsonl", orient="records", lines=True)
    ours, theirs = f"a.{KINDS[seed]}", f"b.{chance.choice(KINDS)}"
    for path, side in [(ours, "candidate"), (theirs, "reference")]:
        save(whole[["id", side]].iloc[chance.sample(ids, 6)].reset_index(drop=True), path)
    joined = "-r", theirs, "--id", "id"

    def by_id(*words, **model):
        assert command(*words, "--reference", "reference", "-o", "out.jsonl", **model)[0] == 0
        frame = pd.read_json("out.jsonl", lines=True).sort_values("id")
        return frame["f1" if "f1" in frame else "probability"].tolist()

    for name, model in [
        ("table", {}),
        ("answers", {"model": judge}),
        ("support", {"model": judge}),
    ]:
        expected = by_id(name, "whole.jsonl", **model)
        assert by_id(name, "-c", ours, *joined, **model) == pytest.approx(expected, abs=1e-5)
    mean = pytest.approx(sum(by_id("table", "whole.jsonl")) / 6, abs=1e-5)
    assert json.loads(command("-c", ours, *joined, "--json")[1])["f1"] == mean
    assert json.loads(command("compare", ours, *joined, "--json")[1])["systems"][0]["f1"] == mean


@pytest.mark.parametrize("column", ["id", "custom_id", "question_id"])
def test_ids_that_disagree_are_an_error_that_names_the_flag(column):
    words = "-c", "a.csv", "-r", "b.csv"
    with pytest.raises(InputError, match=f"line 2 of a.csv is '1'.*--id {column}"):
        read(*words, a_csv=f"{column},text\n1,a\n2,b\n", b_csv=f"{column},text\n2,b\n1,a\n")
    assert read(*words, "--id", column)[0] == [("a", "a"), ("b", "b")]
    assert read(*words, "--no_id")[0] == [("a", "b"), ("b", "a")]


def test_an_id_may_have_several_references_but_must_not_repeat_or_be_missing():
    words = "-c", "a.csv", "-r", "b.csv", "--id", "id"
    assert read(*words, a_csv="id,text\n7,a\n", b_csv="id,text\n7,b\n7,c\n")[0] == [("a", "b", "c")]
    with pytest.raises(InputError, match=r"the id '7' twice, in line 2 of a\.csv and line 3"):
        read(*words, a_csv="id,text\n7,a\n7,b\n")
    with pytest.raises(InputError, match=r"'b.csv' lacks 1 .*: '8'"):
        read(*words, a_csv="id,text\n7,a\n8,b\n")
    with pytest.raises(InputError, match=r"'a.csv' lacks 1 .*: '9'"):
        read(*words, a_csv="id,text\n7,a\n", b_csv="id,text\n7,b\n9,c\n")


def test_an_openai_batch_is_joined_to_its_input_and_rows_know_their_line():
    def response(key, text):
        body = {"choices": [{"message": {"role": "assistant", "content": text}}]}
        return {"id": f"batch_req_{key}", "custom_id": key, "response": text and {"body": body}}

    Path("out.jsonl").write_text(jsonl(response("b", "Two"), response("a", None)))
    requests = (
        {"custom_id": key, "body": {"messages": [{"role": "user", "content": key * 2}]}}
        for key in "ab"
    )
    Path("in.jsonl").write_text(jsonl(*requests))
    columns = {
        "candidate": "response.body.choices.0.message.content",
        "reference": "body.messages.-1.content",
    }
    rows = read_rows("out.jsonl", "in.jsonl", id="custom_id", **columns)
    assert list(rows) == [("Two", ("bb",)), ("", ("aa",))]
    assert rows.place(1) == "line 2 of out.jsonl"


CHAT = [
    {"role": "assistant", "content": "No"},
    {"role": "user", "content": "?"},
    {"role": "assistant", "content": "a"},
]
CASE = {"candidate": "a", "reference": ["b", "c"]}


@pytest.mark.parametrize(
    "value",
    [
        {"candidate": ["a"], "reference": "['b', 'c']"},  # as lm-eval writes its samples
        {"candidate": CHAT, "reference": {"text": ["b", "c"], "answer_start": [0, 4]}},
        {"testCases": [CASE], "metricsScores": [{"metric": "m"}], "testPassed": 1},  # as deepeval
        {"testRunData": {"testCases": [CASE], "conversationalTestCases": []}},
        {"candidate": ["a"], "reference": [["b", "c"]]},
        {"candidate": {"0": "a"}, "reference": {"0": ["b", "c"]}},
        {"q1": CASE},
    ],
)
def test_json_is_read_in_the_shapes_that_tools_write(value):
    assert read("a.json", a_json=json.dumps(value)) == ([("a", "b", "c")], "")


@pytest.mark.parametrize(
    "cell",
    [
        "['b', 'c']",  # as ragas writes its contexts
        "[np.str_('b'), np.str_('c')]",
        "{'text': ['b', 'c'], 'answer_start': [31, 2]}",
        "{'text': array(['b', 'c'], dtype=object), 'answer_start': array([31,  2])}",
        "[Document(metadata={'source': 'x.pdf'}, page_content='b'), Document(page_content=\"c\")]",
    ],
)
def test_a_cell_that_python_printed_is_read_as_its_texts(cell):
    pd.DataFrame({"candidate": ["a"], "reference": [cell]}).to_csv("a.csv")
    assert read("a.csv") == ([("a", "b", "c")], "")


def test_a_check_reads_records_numbers_and_empty_lists():
    Path("a.csv").write_text('candidate,source,reference\na,"{""city"": ""Porto""}",[]\n')
    assert list(read_rows("a.csv", role="source")) == [("a", ('{"city": "Porto"}',))]
    assert list(read_rows("a.csv", role="gold")) == [("a", ())]


@pytest.mark.parametrize("text", ["€5", "£5", "25°C"])
def test_a_utf_8_file_stays_so_beside_a_legacy_one(text):
    files = {"a_txt": text.encode(), "b_txt": text.encode("cp1252")}
    assert read("-c", "a.txt", "-r", "b.txt", "--encoding", "cp1252", **files)[0] == [(text, text)]


def test_a_first_line_that_begins_with_a_columns_name_is_kept():
    text = "Reference, in logic, is a relation."
    assert read("-c", "a.txt", "-r", "a.txt", a_txt=text + "\nb\n")[0] == [(text, text), ("b", "b")]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a_jsonl", '# run 7\n{"text": "a"}\n', "line 1, is not valid JSON"),
        ("a_jsonl", '```json\n{"text": "a"}\n```\n', "line 1, is not valid JSON"),
        ("a_sgm", '<refset setid="x">\n<seg id="1">a</seg>\n', "SGML or XML"),
        ("a_xml", '<?xml version="1.0"?>\n<dataset>\n', "SGML or XML"),
    ],
)
def test_what_is_not_lines_is_not_scored_as_lines(name, content, cause):
    with pytest.raises(InputError, match=cause):
        read("-c", path := name.replace("_", "."), "-r", path, **{name: content})


def test_a_stray_carriage_return_is_pointed_out():
    assert (
        "line 2, ends at a lone carriage return"
        in read("-c", "a.txt", "-r", "a.txt", a_txt="a\nb\rc\n")[1]
    )


def test_json_numbers_stay_as_written(command):
    assert read("a.json", a_json='[{"candidate": 3.10, "reference": 0.00001}]')[0] == [
        ("3.10", "0.00001")
    ]
    for name in ("out.json", "out.csv"):
        command("table", "a.json", "-o", name)
        assert "3.10" in Path(name).read_text()
        assert "0.00001" in Path(name).read_text()


def test_a_workbooks_errors_are_blank_and_its_escaped_emoji_whole():
    with xlsxwriter.Workbook("a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["candidate", "reference"])
        sheet.write_formula(1, 0, "=NA()", None, "#N/A")
        sheet.write(1, 1, "b")
    rows, said = read("a.xlsx")
    assert rows == [("", "b")]
    assert "an error such as #N/A" in said
    pd.DataFrame({"candidate": ["_xD83D__xDE00_"], "reference": "b"}).to_excel(
        "b.xlsx", engine="openpyxl"
    )
    assert read("b.xlsx")[0] == [("😀", "b")]


@pytest.mark.parametrize(
    "flags", ["-o x.csv --report x.csv", "-o x.csv --store ./x.csv", "--report s --store s"]
)
def test_two_outputs_with_one_name_are_refused_before_the_work(command, flags):
    Path("a.csv").write_text("candidate,source\na,b\n")
    assert (
        "named for two outputs"
        in command("support", "a.csv", *flags.split(), model=NO_MODEL[:2])[2]
    )


def test_a_table_past_the_limit_is_refused_by_name(command):
    Path("a.csv.gz").write_bytes(gzip.compress(b"candidate,reference\n" + b"a,b\n" * 10_000_001, 1))
    assert "10,000,000 lines" in command("table", "a.csv.gz", model=NO_MODEL)[2]


def test_rows_with_keys_of_their_own_store_no_empty_cells():
    Path("a.jsonl").write_text(
        jsonl(*({"candidate": "a", "reference": "b", f"k{n}": n} for n in range(3000)))
    )
    table = read_rows("a.jsonl").first.source
    assert len(table.header) == 3002
    assert sum(map(sys.getsizeof, table.rows)) < 100 * 3000


def test_no_crash_exits_as_a_failed_gate(command, monkeypatch):
    Path("a.jsonl").write_text(
        '{"candidate": "a", "reference": "b", "x": ' + "[" * 600 + "]" * 600 + "}"
    )
    assert command("table", "a.jsonl", "-o", "out.csv")[0] == 2
    monkeypatch.setattr("bertscore.cli.table.run", lambda arguments: 1 / 0)
    status, _, err = command("table", "a.jsonl")
    assert status == 2
    assert "unexpected ZeroDivisionError" in err


def test_a_gzip_file_holds_its_own_name(command):
    Path("a.csv").write_text("candidate,reference\na,b\n")
    command("table", "a.csv", "-o", "out.csv.gz")
    assert Path("out.csv.gz").read_bytes()[10:18] == b"out.csv\0"


@pytest.mark.parametrize("kind", KINDS)
def test_a_damaged_file_gives_rows_or_a_named_cause(kind):
    lists = [json.dumps([text, "é"]) for text in REFS]
    save(
        pd.DataFrame({"id": [1, 2, 3], "candidate": CANDS, "reference": lists}), path := f"a.{kind}"
    )
    chance, whole, causes = random.Random(0), Path(path).read_bytes(), []
    for _ in range(120):
        start = chance.randrange(len(whole))
        patch = bytes(chance.choices(b"\"',;\t\r\n[]{}:\\\0\xff\xc3 a1", k=chance.randrange(4)))
        Path(path).write_bytes(
            whole[:start] + patch + whole[start + chance.choice([0, 1, 5, 10**6]) :]
        )
        for words in ([path], ["-c", path, "-r", path, "--id", "id"], ["-c", path, "-r", path]):
            try:
                read(*words)
            except InputError as error:
                causes.append(str(error))
    assert causes
    assert all(path in cause for cause in causes)


def test_an_emoji_and_its_surrogates_have_different_keys_in_the_store():
    assert store.key_of(["\ud83d\ude00"]) != store.key_of(["😀"])


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_while_a_thread_uses_the_store_can_use_it():
    store._file_lock.acquire()
    threading.Timer(0.2, store._file_lock.release).start()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        if not (child := os.fork()):
            os._exit(store._file_lock.locked())
    assert os.waitpid(child, 0)[1] == 0


def test_promptfoos_results_are_read_and_not_its_tests():
    results = [{"response": {"output": "a"}, "vars": {"reference": "b"}}]
    whole = {"results": {"results": results}, "config": {"tests": [{"vars": {"reference": "b"}}]}}
    for value in (whole, {"evalId": "1", **whole}):
        Path("out.json").write_text(json.dumps(value))
        rows = read_rows("out.json", candidate="response.output", reference="vars.reference")
        assert list(rows) == [("a", ("b",))]


@pytest.mark.parametrize(
    "words",
    [
        "baseline t.csv -o kept.csv --store kept.csv",
        "table t.csv -o kept.csv --rescale_with_baseline --baseline_path kept.csv",
        "compare t.csv t.csv --report kept.csv --baseline_path kept.csv",
        "show -c a -r b -f kept.csv --store kept.csv",
        "support t.csv --source reference --report kept.csv --store ./kept.csv",
    ],
)
def test_no_command_writes_over_its_store_or_its_baseline(command, words):
    Path("t.csv").write_text("candidate,reference\na,b\nc,d\n")
    Path("kept.csv").write_text("mine")
    status, _, err = command(*words.split(), model=("-m", "no/such-model"))
    assert (status, Path("kept.csv").read_text()) == (2, "mine")
    assert "kept.csv" in err


@quiet
def test_a_lone_surrogate_in_a_verdict_reaches_parquet(command, judge):
    Path("in.jsonl").write_text(json.dumps({"candidate": "Paris \ud83d", "reference": "Rome"}))
    for check in (["answers"], ["support", "--source", "reference", "--threshold", 1]):
        assert command(check[0], "in.jsonl", *check[1:], "-o", "out.parquet", model=judge)[0] == 0
        assert "Paris \\\\ud83d" in repr(pd.read_parquet("out.parquet").iloc[0, 5:].tolist())


def test_too_many_references_for_one_id_are_refused():
    Path("c.csv").write_text("id,candidate\n1,a\n")
    Path("r.csv").write_text("id,reference\n" + "1,b\n" * 10_001)
    with pytest.raises(InputError, match="10,001 references for the id in line 2"):
        read_rows("c.csv", "r.csv", id="id")


@quiet
def test_a_long_indent_and_thousands_of_systems_are_read():
    """Each took time in the square of its size."""
    Path("c.txt").write_text(" " * 9_000 + "It rained, they say.\n")
    assert len(read_rows("c.txt", "c.txt")) == 1
    Path("t.csv").write_text(
        "system,candidate,reference\n" + "".join(f"s{n},a,b\n" for n in range(16_000))
    )
    assert len(read_rows("t.csv", system="system").systems) == 16_000
