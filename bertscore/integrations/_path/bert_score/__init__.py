"""`bertscore` under the name of bert-score. `bertscore.use_as_bert_score()` puts it on the path."""

import sys

from bertscore import __version__, api, scorer
from bertscore.api import plot_example, score
from bertscore.integrations import bert_score_names as utils
from bertscore.scorer import BERTScorer

sys.modules.update(
    {"bert_score.score": api, "bert_score.scorer": scorer, "bert_score.utils": utils}
)

__all__ = ["BERTScorer", "__version__", "plot_example", "score", "scorer", "utils"]
