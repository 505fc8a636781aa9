import copy
import json
import math
import pickle
from collections import defaultdict

import pytest
from samples import CANDS, DATA, REFS, TINY, assert_same, tiny

import bertscore
from bertscore import BERTScoreWarning


def ids(scorer, text):
    return scorer.metric.tokenize([text])[0].ids.tolist()


def test_weights_count_every_reference_and_each_token_once():
    scorer = tiny("bert", idf=True, idf_sents=["the the cars", "the the cars", "Rain"])
    weights = [t.weight for t in scorer.align("cars Rain plan", "cars").candidate_tokens]
    expected = [0, math.log(4 / 3), math.log(4 / 2), math.log(4), 0]
    assert weights == pytest.approx([w / sum(expected) for w in expected])


def test_score_derives_the_table_from_all_references():
    refs = [[REFS[0], REFS[1]], REFS[1], REFS[2]]
    expected = tiny(idf=True, idf_sents=[REFS[0], REFS[1], REFS[1], REFS[2]]).score(CANDS, refs)
    assert_same(bertscore.score(CANDS, refs, TINY / "roberta", 2, idf=True), expected)


def test_a_scorer_without_a_table_says_how_to_get_one():
    with pytest.raises(ValueError, match="compute_idf"):
        tiny(idf=True).score(CANDS, REFS)


def test_a_text_without_idf_weight_gets_equal_weights(scorer):
    with pytest.warns(BERTScoreWarning, match="equal weights"):
        found = bertscore.score(CANDS[0], REFS[0], TINY / "roberta", 2, idf=True)
    assert_same([found.recall], [scorer.score(CANDS[0], REFS[0]).recall])


def test_a_plain_dict_gives_unseen_tokens_its_highest_weight():
    _, cars, rain, _ = ids(tiny("bert"), "cars Rain")
    scorer = tiny("bert", idf={cars: 1.0, rain: 2.0})
    weights = [t.weight for t in scorer.align("cars Rain plan", "cars").candidate_tokens]
    assert weights == pytest.approx([0, 0.2, 0.4, 0.4, 0])


def test_a_defaultdict_keeps_its_default_and_is_not_changed():
    table = defaultdict(lambda: 1.0, {ids(tiny("bert"), "cars")[1]: 2.0})
    weights = [t.weight for t in tiny("bert", idf=table).align("cars", "Rain").candidate_tokens]
    assert weights == pytest.approx([0.25, 0.5, 0.25])
    assert len(table) == 1


@pytest.mark.parametrize("table", [{"cat": 1.0}, {10**6: 1.0}, {5: math.nan}, {5: -1.0}])
def test_a_table_that_is_not_ids_to_weights_is_refused(table):
    with pytest.raises(ValueError, match="The IDF"):
        tiny(idf=table)


@pytest.mark.parametrize("family", ["roberta", "deberta-v3", "xlm", "t5"])
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda s: pickle.loads(pickle.dumps(s))])
def test_a_used_scorer_survives_copying_and_pickling(family, clone):
    scorer = tiny(family, idf=True, idf_sents=REFS, all_layers=True, dtype="bfloat16")
    expected, twin = scorer.score(CANDS, REFS), clone(scorer)
    assert_same(twin.score(CANDS, REFS), expected)
    assert twin.signature == scorer.signature


def test_a_saved_table_loads_whole(tmp_path):
    first, second = tiny(idf=True, idf_sents=REFS), tiny(idf=True)
    first.save_idf(tmp_path / "idf.json")
    second.load_idf(tmp_path / "idf.json")
    assert second.signature == first.signature


def test_a_table_of_format_version_1_still_loads():
    scorer = tiny(idf=True)
    scorer.load_idf(DATA / "idf-version-1.json")
    assert_same(scorer.score(CANDS, REFS), tiny(idf=True, idf_sents=REFS).score(CANDS, REFS))


@pytest.mark.parametrize("options", [{"family": "bert"}, {"use_fast_tokenizer": True}])
def test_a_table_of_another_tokenizer_is_refused(options):
    with pytest.raises(ValueError, match="made with the tokenizer"):
        tiny(idf=True, **options).load_idf(DATA / "idf-version-1.json")


def test_a_later_or_foreign_file_is_refused(tmp_path):
    document = json.loads((DATA / "idf-version-1.json").read_text())
    for content, message in [(document | {"version": 2}, "Upgrade"), ([1], "not an IDF table")]:
        (tmp_path / "idf.json").write_text(json.dumps(content))
        with pytest.raises(ValueError, match=message):
            tiny(idf=True).load_idf(tmp_path / "idf.json")
