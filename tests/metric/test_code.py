import json
from pathlib import Path

import pytest
import torch
from samples import DATA, LONG, TINY, assert_same, stacked

from bertscore import BERTScoreWarning, code_score
from bertscore.metric.variants.code import default_model
from bertscore.options import catalog

RECORDED = json.loads((DATA / "code-scores.json").read_text())
CANDS, REFS, SOURCES = RECORDED["cands"], RECORDED["refs"], RECORDED["sources"]
MODEL = {"model_type": TINY / "roberta", "num_layers": 2}


@pytest.mark.large
@pytest.mark.parametrize("case", RECORDED["cases"], ids=lambda case: str(case["options"]))
def test_scores_equal_those_of_code_bert_score(case):
    options = case["options"] | {"sources": SOURCES if case["options"]["sources"] else None}
    assert_same(code_score(CANDS, REFS, model_type="roberta-base", **options), case["scores"])


@pytest.mark.parametrize(
    ("lang", "model", "layer"),
    [
        ("Python", "neulab/codebert-python", 11),
        ("java", "neulab/codebert-java", 7),
        ("js", "neulab/codebert-javascript", 10),
        ("c++", "neulab/codebert-cpp", 10),
        ("go", "microsoft/codebert-base-mlm", 10),
    ],
)
def test_a_language_picks_its_model(lang, model, layer):
    assert (default_model(lang), catalog.best_layers()[model]) == (model, layer)


def test_f3_weighs_recall_and_takes_its_own_maximum():
    precision, recall, _, f3 = each = stacked(code_score([CANDS[0]] * len(REFS), REFS, **MODEL))
    torch.testing.assert_close(f3, 10 * precision * recall / (9 * precision + recall))
    assert_same(code_score(CANDS[:1], [REFS], **MODEL), each.amax(1, keepdim=True))


def test_a_source_is_cut_by_characters_even_with_curly_quotes():
    # Layer 0 sees only a token and its position, and the two sources are equally long.
    options = MODEL | {"num_layers": 0}
    first, second = (code_score("a + b", "b - c", sources=s, **options) for s in ("“x”", "‘y’"))
    assert_same(first, second)


def test_the_same_characters_split_differently_are_different_texts():
    together = code_score(["b \nc", "c"], ["d", "d"], sources=["a", "a \nb"], **MODEL)
    assert_same(stacked(together)[:, 1:], code_score("c", "d", sources="a \nb", **MODEL))


def test_code_of_punctuation_alone_is_blank_unless_that_is_kept():
    with pytest.warns(BERTScoreWarning, match="blank"):
        assert code_score("()", "()", sources="call it", **MODEL).f1 == 0
    assert_same(code_score("()", "()", no_punc=False, **MODEL), [[1]] * 4)


def test_long_code_is_scored_whole_and_apart_from_its_neighbours():
    alone = code_score(LONG + " x = 1", LONG + " return None", **MODEL)
    together = code_score([LONG * 2, LONG + " x = 1"], ["a", LONG + " return None"], **MODEL)
    assert alone.f1 < 1 - 1e-4
    assert_same(stacked(together)[:, 1:], alone)


def test_the_command_reads_json_lines(command):
    rows = zip(CANDS, REFS, SOURCES, strict=True)
    lines = (json.dumps({"candidate": c, "references": [r], "task": s}) + "\n" for c, r, s in rows)
    Path("rows.jsonl").write_text("".join(lines))
    found = json.loads(command("code", "rows.jsonl", "--source", "task", "--idf", "--json")[1])
    expected, name = code_score(CANDS, REFS, sources=SOURCES, idf=True, return_hash=True, **MODEL)
    assert (found["f3"], found["hash"]) == (pytest.approx(expected.f3.mean().item()), name)
