"""The score store."""

import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from samples import CANDS, DATA, LONG, REFS, TINY, assert_same, tiny

import bertscore
from bertscore import BERTScoreWarning, InputError
from bertscore.storage.store import Store, key_of

JOB = """
import os, signal, sys
import bertscore
from bertscore.metric import chunks
from bertscore.storage.store import Store

def write_then_die(self, *arguments, write=Store.write):
    write(self, *arguments)
    with self._transaction("IMMEDIATE") as database:  # and in the middle of the next write
        database.execute("PRAGMA cache_size = 1")
        database.execute("UPDATE records SET record = 'half written'")
        os.kill(os.getpid(), signal.SIGKILL)

Store.write = write_then_die
chunks._CHUNK_PAIRS = 512  # twice as many, since they share their reference
texts = [f"row {i}" for i in range(1100)]
bertscore.score(texts, ["rain"] * 1100, sys.argv[1], 2, store=sys.argv[2])
"""
WRITER = """
import sys
from bertscore.storage.store import Store, key_of
for i in range(100):
    Store(sys.argv[1]).write("s", {key_of([sys.argv[2], i]): i, key_of(i): i})
"""


@pytest.fixture
def store(tmp_path):
    return tmp_path / "scores.db"


@pytest.mark.parametrize("options", [{}, {"all_layers": True}, {"idf": True, "idf_sents": CANDS}])
def test_a_rerun_scores_only_what_changed_and_warns_alike(store, encoded, options):
    cands, refs = [*CANDS, "", LONG], [*REFS, "rain", ["a", "b"]]
    with pytest.warns(BERTScoreWarning) as plain:
        expected = tiny(**options).score(cands, refs)
    with pytest.warns(BERTScoreWarning):
        first = tiny(store=store, **options).score(cands, refs)
    encoded.clear()
    with pytest.warns(BERTScoreWarning) as again:
        assert_same(tiny(store=store, **options).score(cands, refs), first, 0)
    assert_same(first, expected)
    assert (encoded, [str(w.message) for w in again]) == ([], [str(w.message) for w in plain])
    changed = tiny(store=store, **options).score([CANDS[0], "snow", CANDS[2]], REFS)
    assert len(encoded) == 2
    assert_same(changed, tiny(**options).score([CANDS[0], "snow", CANDS[2]], REFS))


def test_other_settings_and_other_boundaries_are_other_rows(store):
    for options in [{}, {"num_layers": 1}, {"lowercase": True}, {"multi_ref": "mean"}]:
        for row in [("Ab", ["c"]), ("A", ["bc"]), ("A", ["b", "c"])]:
            assert_same(tiny(store=store, **options).score(*row), tiny(**options).score(*row))
    model = {"model_type": TINY / "roberta", "num_layers": 2}
    for code, source in [("a \nb", ""), ("b", "a")]:
        row = [code], [code + " c"], "python", [source]
        assert_same(
            bertscore.code_score(*row, store=store, **model), bertscore.code_score(*row, **model)
        )


def test_an_error_names_the_row_among_all_rows(store):
    scorer = tiny(store=store, long_text="error")
    scorer.score(CANDS, REFS)
    with pytest.raises(InputError, match="row 3"):
        list(scorer.stream(zip([*CANDS, LONG], [*REFS, "a"], strict=True)))


def test_a_killed_job_resumes(store, encoded, scorer):
    assert subprocess.run([sys.executable, "-c", JOB, TINY / "roberta", store]).returncode == -9
    texts = [f"row {i}" for i in range(1100)], ["rain"] * 1100
    found = tiny(store=store).score(*texts)
    assert len(encoded) == 1100 - 1024 + 1
    assert_same(found, scorer.score(*texts))


def test_processes_and_threads_share_one_file(store):
    jobs = [subprocess.Popen([sys.executable, "-c", WRITER, store, name]) for name in "ab"]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda i: Store(str(store)).write("s", {key_of(["c", i]): i}), range(100)))
    assert [job.wait() for job in jobs] == [0, 0]
    keys = [key_of([name, i]) for name in "abc" for i in range(100)]
    assert list(Store(str(store)).read("s", keys).values()) == [*range(100)] * 3


def other_database(path, _):
    with closing(sqlite3.connect(path)) as database:
        database.executescript("PRAGMA journal_mode = wal; CREATE TABLE mine (a)")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path, good: path.write_text("a"), "not a bertscore store"),
        (other_database, "not a bertscore store"),
        (lambda path, good: path.write_bytes(good[:5000]), "damaged"),
        (lambda path, good: path.write_bytes(good[:4096] + bytes(len(good) - 4096)), "damaged"),
        (lambda path, good: path.write_bytes(good.replace(b"[[0.", b"[[1.")), "damaged"),
        (lambda path, good: path.write_bytes(good[:63] + b"\2" + good[64:]), "version 2"),
    ],
)
def test_a_foreign_or_damaged_file_is_refused_and_left_alone(store, tmp_path, spoil, message):
    tiny(store=store).score(CANDS, REFS)
    spoil(bad := tmp_path / "bad.db", store.read_bytes())
    before = bad.read_bytes()
    with pytest.raises(InputError, match=message):
        tiny(store=bad).score(CANDS, REFS)
    assert (bad.read_bytes(), len(list(tmp_path.iterdir()))) == (before, 2)


def test_the_commands_take_a_store(command, encoded):
    words = "-c", "Rain fell", "-r", "It rained", "--store", "scores.db"
    assert command(*words) == command(*words)
    assert len(encoded) == 2
    assert "there is no folder" in command(*words[:-1], "absent/scores.db")[2]


def test_a_store_of_format_version_1_still_opens(store):
    shutil.copy(DATA / "store-version-1.db", store)
    key = key_of(bertscore.options.inputs.Row("Rain fell", ("It rained", "")).identity())
    assert Store(str(store)).read("sample", [key]) == {
        key: [[0.5, 0.25, 0.75], ["BLANK_REFERENCE"]]
    }
