"""The modules of the stand-in for bert-score, which refuse what would be ignored in silence."""

from types import ModuleType
from typing import Any

from bertscore.integrations import bert_score_calls, bert_score_names

_CALLS = ["score", "plot_example", "BERTScorer"]
_UTILS = """bert_cos_score_idf cache_scibert get_bert_embedding get_hash get_idf_dict get_model
    get_tokenizer greedy_cos_idf lang2model model2layers sent_encode""".split()
_TABLES = ("lang2model", "model2layers")
# The other names that bert-score's modules have.
_NOT_OFFERED = """bert_encode padding collate_idf process SCIBERT_URL_DICT AutoModel AutoTokenizer
    BertConfig GPT2Tokenizer RobertaConfig RobertaTokenizer XLMConfig XLNetConfig""".split()


class StandInModule(ModuleType):
    """A module of `bert_score`, whose functions cannot be replaced."""

    def __getattr__(self, name: str) -> Any:
        if name in _UTILS:
            return getattr(bert_score_names, name)
        if name in _CALLS:
            return getattr(bert_score_calls, name)
        if name in _NOT_OFFERED:
            # `from ... import` would swallow the message of an AttributeError.
            raise ImportError(
                f"{self.__name__}.{name} is not offered by bertscore's stand-in. "
                "get_bert_embedding gives padded vectors, and BERTScorer.align gives tokens, "
                "weights and similarities."
            )
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _TABLES:
            setattr(bert_score_names, name, value)
        elif name in (*_UTILS, *_NOT_OFFERED):
            raise AttributeError(
                f"Replacing {self.__name__}.{name} is not offered by bertscore's stand-in, whose "
                "scores would ignore it. Remove the patch, and pass model=, tokenizer= or "
                "max_length= to the scorer instead."
            )
        else:
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *_CALLS, *_UTILS]
