"""Token ids beside bert-score's, and what is noticed in a text or done to it."""

import json
import pickle
import unicodedata

import pytest
import tokenizers
import transformers
from odd_strings import mark, odd_strings
from samples import AS_BERT_SCORE, CANDS, DATA, LONG, REFS, TINY, assert_same, quiet, tiny

import bertscore
from bertscore import BERTScorer, BERTScoreWarning, InputError
from bertscore.model.tokenizing.backends import normalizer_steps

RECORDED = json.loads((DATA / "token-ids.json").read_text())
SMALL = ("distilroberta-base", "distilbert-base-uncased")
WORD_PIECES = ("/bert", "/mpnet", "distilbert", "bert-base-multi", "bert-base-chinese")


def marked(case):
    name = case["model"]
    marks = (
        []
        if name.startswith("tiny/")
        else pytest.mark.checkpoint
        if name in SMALL
        else pytest.mark.large
    )
    return pytest.param(name, case["fast"], case["marks"], marks=marks, id=f"{name}-{case['fast']}")


@pytest.mark.parametrize(("name", "fast", "marks"), [marked(case) for case in RECORDED])
def test_odd_strings_get_the_ids_of_bert_score(name, fast, marks):
    scorer = BERTScorer(
        DATA / name if name.startswith("tiny/") else name,
        0,
        use_fast_tokenizer=fast,
        **AS_BERT_SCORE,
    )
    texts = odd_strings()
    found = zip(texts, scorer.metric.tokenize(texts, spans=True), marks.split(), strict=True)
    different = [text for text, tokens, theirs in found if mark(tokens.ids.tolist()) != theirs]
    if any(kind in name for kind in WORD_PIECES):  # bert-score drops what its Python does not know
        different = [text for text in different if "🫨" not in text]
    assert different == []


@quiet
@pytest.mark.parametrize("family", ["xlm-roberta", "t5", "deberta-v3", "albert"])
def test_spans_of_a_decomposed_text_cover_the_users_own_characters(family):
    text = unicodedata.normalize("NFD", " café  ﬁn İ rain ")
    for lowercase in (False, True):
        (tokens,) = tiny(family, lowercase=lowercase).metric.tokenize([text], spans=True)
        covered = sorted({i for span in tokens.spans if span for i in range(*span)})
        assert "".join(text[i] for i in covered).replace(" ", "") == text.replace(" ", "")


@pytest.mark.large
@pytest.mark.parametrize("name", ["xlm-roberta-base", "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"])
def test_a_decomposed_text_equals_its_normal_form(name):
    texts = ["Tiếng Việt rất đẹp", "한국어 문장입니다", "データパン"]
    odd = [*(unicodedata.normalize("NFD", text) for text in texts[:2]), "ﾃﾞｰﾀﾊﾟﾝ"]
    assert_same(bertscore.score(odd, texts, name, 9), [[1] * 3] * 3)


@pytest.mark.parametrize("family", ["roberta", "bert", "t5"])
@pytest.mark.parametrize("text", ["</s><s></s><pad><pad>", "<pad> </s>", "<|endoftext|>", "[PAD]"])
def test_an_empty_generation_with_its_special_tokens_is_blank(family, text):
    with pytest.warns(BERTScoreWarning, match="blank text"):
        assert_same(tiny(family).score(text, "rain"), [[0]] * 3)


def test_special_tokens_around_a_text_are_scored_with_a_warning(scorer):
    with pytest.warns(BERTScoreWarning, match="skip_special_tokens"):
        assert 0 < scorer.score("<pad> The cat sat.</s><pad><pad>", "The cat sat.").f1 < 1


@pytest.mark.checkpoint
def test_a_script_that_the_model_does_not_know_gets_a_warning():
    scorer = BERTScorer("distilroberta-base", 1)
    for text in ("ذهبت إلى السوق صباحا", "Поезд опоздал на час", "今日は雨が降った"):
        with pytest.warns(BERTScoreWarning, match="script that this model does not know"):
            scorer.score(text, "rain")
    scorer.score(["Zoë was in São Paulo", "Lenin (Ленин) spoke first", "α = 2"], ["rain"] * 3)


@pytest.mark.parametrize("lang", ["python", ""])
def test_a_language_that_is_not_used_is_not_checked(scorer, lang):
    assert_same(tiny(lang=lang).score(CANDS, REFS), scorer.score(CANDS, REFS))
    with pytest.raises(InputError, match="names no language"):
        tiny(lang=lang, rescale_with_baseline=True)


def test_lowercase_scores_the_lower_cased_texts(scorer):
    lower = pickle.loads(pickle.dumps(tiny(lowercase=True)))
    expected = scorer.score([text.lower() for text in CANDS], [text.lower() for text in REFS])
    assert_same(lower.score([text.upper() for text in CANDS], REFS), expected)
    assert (lower.hash, "lowercase:yes" in lower.signature) == (scorer.hash + "_lowercase", True)
    assert "Rain" in "".join(unit.text for unit in lower.align("Rain", "rain").candidate_tokens)


def test_max_length_cuts_the_text_and_is_named():
    words, options = (
        "the old rain plan the new late",
        {"model_type": TINY / "bert", "num_layers": 2, "long_text": "truncate"},
    )
    length = len(tiny("bert").metric.tokenize([words])[0].ids)
    with pytest.warns(BERTScoreWarning, match=f"limit of {length} tokens"):
        cut, name = bertscore.score(
            f"{words} cars", "rain", max_length=length, return_hash=True, **options
        )
    assert_same(cut, bertscore.score(words, "rain", **options))
    assert name.endswith(f"_max-length-{length}")
    for wrong in (3, 99):
        with pytest.raises(InputError, match="between 4 and 9"):
            tiny("bert", max_length=wrong)


def test_windows_of_another_length_do_not_come_from_the_cache():
    for length in (40, 60):
        found = bertscore.score(
            LONG, "rain", TINY / "roberta", 2, long_text="window", max_length=length
        )
        assert_same(found, tiny(long_text="window", max_length=length).score(LONG, "rain"))


@pytest.mark.parametrize("family", ["deberta-v3", "mbart", "albert", "xlnet"])
def test_a_map_of_characters_that_transformers_dropped_is_restored(family):
    """Some releases of transformers 5 load them so."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(TINY / family)
    spec = json.loads(tokenizer.backend_tokenizer.to_str())
    steps = [step for step in normalizer_steps(spec) if step["type"] != "Precompiled"]
    spec["normalizer"] = {"type": "Sequence", "normalizers": steps}
    without_map = tokenizers.Tokenizer.from_str(json.dumps(spec))
    tokenizer.backend_tokenizer.normalizer = without_map.normalizer
    model = transformers.AutoModel.from_pretrained(TINY / family)
    restored = BERTScorer(model=model, tokenizer=tokenizer, num_layers=2)
    texts = odd_strings()
    ids, expected = (
        [tokens.ids.tolist() for tokens in scorer.metric.tokenize(texts)]
        for scorer in (restored, tiny(family))
    )
    assert ids == expected
