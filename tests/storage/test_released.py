"""What earlier releases stored still opens."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from samples import CANDS, DATA, REFS, TINY, assert_same, classifier

import bertscore
from bertscore.storage.store import Store


@pytest.mark.parametrize("release", ["1.1.0", "1.2.0"])
def test_a_store_opens_whole_and_keeps_its_records(tmp_path, release):
    def records():
        query = "SELECT s.signature, texts FROM records r JOIN signatures s ON r.signature = id"
        with closing(sqlite3.connect(store)) as database:
            keys = database.execute(query).fetchall()
        return {(name, key): Store(str(store)).read(name, [key])[key] for name, key in keys}

    store = shutil.copy(DATA / f"store-{release}.db", tmp_path)
    before, judge = records(), classifier(tmp_path / "judge")
    scores = bertscore.score(CANDS, REFS, TINY / "roberta", 2, store=store)
    bertscore.check_support(CANDS, REFS, model_type=judge, store=store)
    stored = sorted(record[0] for (name, _), record in before.items() if "check:" not in name)
    assert len(before) == 9
    assert_same(stored, sorted(zip(*(measure.tolist() for measure in scores), strict=True)))
    assert before.items() < records().items()
