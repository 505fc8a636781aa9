"""`bertscore` under the name of bert-score. `bertscore.use_as_bert_score()` puts it on the path."""

import sys

from bertscore import __version__
from bertscore.integrations.bert_score_calls import BERTScorer, plot_example, score
from bertscore.integrations.bert_score_modules import StandInModule

sys.modules.update(
    {
        name: StandInModule(name)
        for name in (f"{__name__}.{n}" for n in ("score", "scorer", "utils"))
    }
)
scorer = sys.modules[f"{__name__}.scorer"]
utils = sys.modules[f"{__name__}.utils"]
sys.modules[__name__].__class__ = StandInModule
