"""What scripts reach for inside `bert_score`: its files, its modules' names, and patches."""

import subprocess
import sys

from training import stand_in_baselines

SCRIPT = """
import os, pytest, bertscore
bertscore.use_as_bert_score()
import bert_score
from bert_score.score import model2layers
from bert_score.scorer import BERTScorer, lang2model
from bertscore.storage.baselines import read_baseline

path = os.path.join(os.path.dirname(bert_score.__file__), "rescale_baseline/en/roberta-large.tsv")
assert read_baseline(path)[model2layers[lang2model["en"]]] == (0.83150584, 0.8314941, 0.83122575)
with pytest.raises(ImportError, match="bert_encode is not offered"):
    from bert_score.utils import bert_encode, padding
for module in (bert_score, bert_score.utils, bert_score.scorer):
    with pytest.raises(AttributeError, match="sent_encode is not offered.*ignore"):
        module.sent_encode = lambda tokenizer, text: [0]
bert_score.utils.model2layers = {"mine": 3}
assert bert_score.scorer.model2layers == {"mine": 3}
"""


def test_each_works_or_says_that_it_is_not_offered():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_stand_ins_baselines_are_the_built_in_ones():
    shipped = {path: path.read_text() for path in stand_in_baselines.FOLDER.rglob("*.tsv")}
    assert len(shipped) == 72
    assert shipped == stand_in_baselines.files()
