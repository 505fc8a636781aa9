"""`bertscore -c ... -r ...`, and the text files that it reads."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from samples import CANDS, REFS, TINY, assert_same, stacked

import bertscore
from bertscore.registry import COMMANDS

FILES = "-c", "c.txt", "-r", "r.txt"
PROCESS = [sys.executable, "-m", "bertscore", "-m", TINY / "roberta", "-l", "2"]
TEXT = "Zoë’s café\nthe second line\nthird\n"


CAND_LINES, REF_LINES = "\n".join(CANDS), "\n".join(REFS)


def write(cands=CAND_LINES, refs=REF_LINES):
    for name, content in [("c.txt", cands), ("r.txt", refs)]:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def segments(result):
    status, out, err = result
    assert status == 0, err
    rows = json.loads(out)["segments"]
    return [[row[measure] for row in rows] for measure in ("precision", "recall", "f1")]


def test_the_lines_have_bert_scores_form(command, scorer):
    write()
    scores = stacked(scorer.score(CANDS, REFS))
    status, out, err = command(*FILES, "-s")
    first, *rest = out.splitlines()
    means = re.fullmatch(re.escape(scorer.hash) + r" P: (\d\.\d{6}) R: (\S+) F1: (\S+)", first)
    assert (status, err) == (0, "")
    assert_same(map(float, means.groups()), scores.mean(1))
    assert_same([list(map(float, line.split("\t"))) for line in rest], scores.T)


def test_json_with_idf_and_several_references_equals_the_api(command):
    write()
    Path("more.txt").write_text("one\ntwo\nthree\n")
    refs = list(zip(REFS, ["one", "two", "three"], strict=True))
    result = command(*FILES, "more.txt", "--idf", "-s", "--json")
    assert_same(segments(result), bertscore.score(CANDS, refs, TINY / "roberta", 2, idf=True))
    keys = "hash signature count precision recall f1".split()
    assert list(json.loads(command(*FILES, "--json")[1])) == keys


@pytest.mark.parametrize(
    "content",
    [
        *(TEXT.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32")),
        *(TEXT.replace("\n", end).encode() for end in ("\r\n", "\r", "\n\ufeff")),
        TEXT.rstrip().encode(),
        (TEXT + "\n \n").encode(),
    ],
)
def test_any_way_of_saving_a_file_reads_the_same(command, content):
    write(content, TEXT)
    assert_same(segments(command(*FILES, "-s", "--json")), [[1] * 3] * 3)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [("cp1252", TEXT), ("cp1251", "Поезд опоздал на двадцать минут, и никто не спросил почему.\n")],
)
def test_a_legacy_encoding_is_named_and_then_read(command, encoding, text):
    write(("plain\n" + text).encode(encoding), "plain\n" + text)
    status, _, err = command(*FILES)
    assert status == 2
    assert re.search(f"c.txt, line 2.*--encoding.* {encoding}", err)
    assert min(segments(command(*FILES, "--encoding", encoding, "-s", "--json"))[2]) > 1 - 1e-5


@pytest.mark.parametrize("separator", ["\u2028", "\x85", "\f", "\x1c"])
def test_other_separators_stay_inside_their_line(command, scorer, separator):
    write(f"a{separator}b\nc\n", "a b\nc\n")
    expected = scorer.score([f"a{separator}b", "c"], ["a b", "c"])
    assert_same(segments(command(*FILES, "-s", "--json")), expected)


def test_a_blank_line_keeps_its_row_unless_it_ends_every_file(command):
    write("a\n\nc\n\n\n", "a\nb\nc\nd\n\n\n\n")
    result = command(*FILES, "-s", "--json")
    assert_same(segments(result), [[1, 0, 1, 0]] * 3)
    assert re.fullmatch(r"bertscore: warning: 2 of 4 rows.*line 2, line 4.*\n", result[2])


@pytest.mark.parametrize(
    ("words", "cands", "message"),
    [
        (FILES, "a\nb\n", "c.txt has 2 lines but r.txt has 3"),
        (FILES, b"\x1f\x8b\x08", r"gzip file's name must end in \.gz"),
        (FILES, "a\n" + "b" * 2_000_001 + "\nc", "line 2, is over the limit"),
        (("-c", "hyp.tx", "-r", "ref.tx"), "", "No such file: hyp.tx.*--text"),
        (("-c", "c.txt", "-r", "a sentence"), "", "no such file"),
        (("-c", "c.txt"), "", "required: -r"),
        ((*FILES, "--encoding", "klingon"), "", "unknown"),
        ((*FILES, "--lang", "englsh", "--rescale_with_baseline"), "a\nb\nc", "no language"),
        (("tabel",), "", "not a command"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_is_one_line_before_any_model_loads(command, words, cands, message):
    write(cands)
    status, out, err = command(*words, model=("-m", "no/such-model", "-l", 1))
    assert (status, out) == (2, "")
    assert re.fullmatch(f"bertscore: error: .*{message}.*\n", err)


def test_sentences_stand_in_for_files(command, scorer):
    result = command("-c", CANDS[0], "-r", REFS[0], "Rain.", "-s", "--json")
    assert_same(segments(result), scorer.score(CANDS[0], [REFS[0], "Rain."]))
    result = command("-c", "a.b", "-r", "and/or", "--text", "-s", "--json")
    assert_same(segments(result), scorer.score("a.b", "and/or"))


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd")
def test_pipes_are_read_twice_for_idf():
    read_end, write_end = os.pipe()
    os.write(write_end, "\n".join(REFS).encode())
    os.close(write_end)
    words = [*PROCESS, "-c", "-", "-r", f"/dev/fd/{read_end}", "--idf", "-s", "--json"]
    done = subprocess.run(
        words, input="\n".join(CANDS), text=True, capture_output=True, pass_fds=[read_end]
    )
    os.close(read_end)
    expected = bertscore.score(CANDS, REFS, TINY / "roberta", 2, idf=True)
    assert_same(segments((done.returncode, done.stdout, done.stderr)), expected)


def test_a_closed_pipe_ends_the_command_quietly():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*PROCESS, "-c", "a b", "-r", "a c"], **pipes) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_ctrl_c_ends_the_command_quietly(tmp_path):
    path = tmp_path / "texts.txt"
    path.write_text("".join(f"the {number} old cars\n" for number in range(200_000)))
    with subprocess.Popen(
        [*PROCESS, "-c", path, "-r", path, "-v"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # a CI runner may ignore it
    ) as process:
        # Wait until a bar has moved. At its first drawing, tqdm is only half built.
        drawn = b""
        while not re.search(rb" [1-9]\d*/\d+ ", drawn) and (byte := process.stderr.read(1)):
            drawn += byte
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.stderr.read()
        assert process.wait() == 130


@pytest.mark.parametrize("name", ["", *COMMANDS])
def test_help_imports_nothing_heavy(name):
    words = [sys.executable, "-X", "importtime", "-m", "bertscore", *name.split(), "--help"]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    assert done.stdout.startswith(f"usage: bertscore {name}")
    assert not re.search(r"\| +(torch|numpy|pandas|matplotlib|transformers)$", done.stderr, re.M)
