"""`bertscore` under the name of bert-score. `bertscore.use_as_bert_score()` puts it on the path."""

import sys

from bertscore import __version__
from bertscore.integrations import bert_score_calls as scorer
from bertscore.integrations import bert_score_names as utils
from bertscore.integrations.bert_score_calls import BERTScorer, plot_example, score
from bertscore.integrations.bert_score_names import (
    bert_cos_score_idf,
    get_bert_embedding,
    get_hash,
    get_idf_dict,
    get_model,
    get_tokenizer,
    lang2model,
    model2layers,
    sent_encode,
)

sys.modules.update(
    {"bert_score.score": scorer, "bert_score.scorer": scorer, "bert_score.utils": utils}
)
