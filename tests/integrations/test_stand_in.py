"""Code written for `bert_score`, in processes of its own, since it changes what an import gives."""

import json
import subprocess
import sys

import pytest
from samples import AS_BERT_SCORE, CANDS, DATA, LONG, REFS, TINY, assert_same, quiet

import bertscore

RECORDED = json.loads((DATA / "reference-scores.json").read_text("utf-8"))

SPAWNING = """
import json, multiprocessing, sys

def work(arguments):
    import bert_score
    from bert_score.score import score
    from bert_score.scorer import BERTScorer
    assert (score, BERTScorer) == (bert_score.score, bert_score.BERTScorer)
    assert bert_score.plot_example
    return [measure.tolist() for measure in score(*arguments)]

if __name__ == "__main__":
    import bertscore
    bertscore.use_as_bert_score()
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(json.dumps(pool.apply(work, [json.loads(sys.argv[1])])))
"""

# Each call that the metric of Hugging Face `evaluate` makes, then bert-score's lower layer.
CALLS = """
import json, sys, bertscore
bertscore.use_as_bert_score()
import bert_score
from bert_score import utils
from packaging.version import parse

from importlib.metadata import version

assert version("bert_score") == "0.3.13" and bert_score.model2layers is utils.model2layers
cands, refs = json.loads(sys.argv[1])
assert parse(bert_score.__version__) >= parse("0.3.10")
assert utils.model2layers[utils.lang2model["en"]] == 17
assert utils.lang2model["sw"] == utils.lang2model["am"] == "bert-base-multilingual-cased"
name = "distilroberta-base"
layer = utils.model2layers[name]
scorer = bert_score.BERTScorer(
    model_type=name, num_layers=layer, batch_size=64, nthreads=4, all_layers=False, idf=True,
    idf_sents=refs, device=None, lang="en", rescale_with_baseline=False, baseline_path=None,
    use_fast_tokenizer=False,
)
assert scorer.hash == utils.get_hash(
    model=name, num_layers=layer, idf=True, rescale_with_baseline=False,
    use_custom_baseline=False, use_fast_tokenizer=False,
)
high = [m.tolist() for m in scorer.score(cands=cands, refs=refs, verbose=False, batch_size=64)]
tokenizer, model = utils.get_tokenizer(name), utils.get_model(name, layer)
assert tokenizer.decode(utils.sent_encode(tokenizer, "Rain")) == "<s> Rain</s>"
low = utils.bert_cos_score_idf(model, refs, cands, tokenizer, utils.get_idf_dict(refs, tokenizer))
print(json.dumps([high, low.T.tolist()]))
"""

EVALUATING = """
import json, sys, bertscore
bertscore.use_as_bert_score()
import evaluate

script, model, calls = json.loads(sys.argv[1])
metric, options = evaluate.load(script), {"model_type": model, "num_layers": 2, "idf": True}
results = [metric.compute(predictions=c, references=r, **options) for c, r in calls]
print(json.dumps([result["measures"] for result in results]))
"""


def run(tmp_path, program, arguments):
    (script := tmp_path / "script.py").write_text(program)
    done = subprocess.run(
        [sys.executable, script, json.dumps(arguments)], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_spawned_worker_gets_this_library(tmp_path, scorer):
    found = run(tmp_path, SPAWNING, [CANDS, REFS, str(TINY / "roberta"), 2])
    assert_same(found, scorer.score(CANDS, REFS))


@pytest.mark.large
def test_the_calls_of_other_libraries_give_the_published_scores(tmp_path):
    texts, options = RECORDED["texts"]["en"], {"model_type": "distilroberta-base", "idf": True}
    case = next(c for c in RECORDED["cases"] if (c["texts"], c["options"]) == ("en", options))
    for found in run(tmp_path, CALLS, [texts["cands"], texts["refs"]]):
        assert_same(found, [case["precision"], case["recall"], case["f1"]])


@quiet
@pytest.mark.extras
def test_hugging_faces_evaluate_scores_each_call_with_its_own_references(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    calls = [(CANDS, [[text] for text in REFS]), (CANDS, [[LONG, REFS[0]], REFS[1:], REFS[:1]])]
    script, model = str(DATA / "evaluate_metric.py"), str(TINY / "roberta")
    for found, call in zip(run(tmp_path, EVALUATING, [script, model, calls]), calls, strict=True):
        assert_same(found, bertscore.score(*call, model, 2, idf=True, **AS_BERT_SCORE))


def test_it_says_so_if_the_real_package_came_first(monkeypatch):
    monkeypatch.setitem(sys.modules, "bert_score", json)
    with pytest.raises(RuntimeError, match="already imported"):
        bertscore.use_as_bert_score()
