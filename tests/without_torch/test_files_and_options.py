"""What works before torch is loaded. CI also runs these on the newest Python, without it."""

import json
import shutil
from pathlib import Path

import pytest

from bertscore import InputError, read_rows
from bertscore.cli.main import main
from bertscore.options.settings import Settings
from bertscore.prose.cleaning import cleaned
from bertscore.storage.baselines import read_baseline, write_baseline
from bertscore.storage.idf import read_idf
from bertscore.storage.store import Store, key_of

DATA = Path(__file__).parents[1] / "data"


def test_a_store_is_made_written_and_read(tmp_path):
    Store(str(tmp_path / "s.db")).write("signature", {key_of(["a"]): [0.5]})
    found = Store(str(tmp_path / "s.db")).read("signature", [key_of(["a"]), key_of(["b"])])
    assert found == {key_of(["a"]): [0.5]}


def test_the_stored_formats_open(tmp_path):
    assert Store(shutil.copy(DATA / "store-version-1.db", tmp_path)).read("other", [b"key"]) == {}
    baseline = read_baseline(DATA / "baseline-version-1.csv")
    write_baseline(tmp_path / "again.csv", baseline)
    assert read_baseline(tmp_path / "again.csv") == baseline
    saved = json.loads((DATA / "idf-version-1.json").read_text())
    table = read_idf(DATA / "idf-version-1.json", **saved["tokenizer"])
    assert {str(token): weight for token, weight in table.items()} == saved["weights"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", 'candidate,reference\n"Rain, again",It rained\n'),
        ("t.jsonl", '{"candidate": "Rain, again", "reference": "It rained"}\n'),
    ],
)
def test_a_table_is_read(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    (row,) = read_rows(tmp_path / name)
    assert row[:2] == ("Rain, again", ("It rained",))


def test_options_are_checked():
    assert Settings(lang="Japanese").lang == "ja"
    with pytest.raises(InputError, match="batch_size=0"):
        Settings(batch_size=0)


def test_a_reply_is_cleaned():
    assert cleaned("<think>Hm.</think>\n**Paris**", "chat").words.text.strip() == "Paris"


def test_the_command_explains_itself(capsys):
    with pytest.raises(SystemExit):
        main(["--help"])
    assert "compare" in capsys.readouterr().out
