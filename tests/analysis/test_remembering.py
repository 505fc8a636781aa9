"""Scores know their settings and their rows, and no two inputs are paired against their keys."""

import pickle
import random

import numpy as np
import pandas as pd
import pytest
from samples import TINY, tiny

import bertscore
from bertscore import InputError

WORDS = "rain fell on the old bridge and people like foreign cars today".split()
DRAW = random.Random(0)
FRAME = pd.DataFrame(
    {
        name: [" ".join(DRAW.choices(WORDS, k=5)) for _ in range(12)]
        for name in ("old", "new", "reference")
    }
    | {"domain": list("abb") * 4, "doc": list("pqrstu") * 2, "human": DRAW.sample(range(99), 12)},
    index=DRAW.sample(range(100), 12),
)


def test_scores_print_as_their_means_and_keep_their_names_in_a_pickle(scorer):
    scores = scorer.score(FRAME.old, FRAME.reference)
    precision, _, f1 = copy = pickle.loads(saved := pickle.dumps(scores))
    assert (copy.hash, copy.signature) == (scorer.hash, scorer.signature)
    assert repr(copy).startswith(f"Scores(P {precision.mean():.4f}, ")
    assert repr(copy).endswith(f"F1 {f1.mean():.4f}, 12 rows, {scorer.hash})")
    assert FRAME.old.iloc[0].encode() not in saved
    assert FRAME.join(copy.to_frame())["f1"].tolist() == f1.double().tolist()


def test_scores_that_were_made_differently_are_not_compared(scorer, baseline):
    raw = scorer.score(FRAME.old, FRAME.reference)
    rescaling = tiny(rescale_with_baseline=True, baseline_path=baseline)
    with pytest.raises(InputError, match=r"different settings.*baseline"):
        bertscore.compare({"a": raw, "b": rescaling.score(FRAME.old, FRAME.reference)})
    table = bertscore.compare({"a": raw, "b": scorer.score(FRAME.new, FRAME.reference)})
    assert table.attrs["signature"] == scorer.signature


def test_a_scorer_for_another_language_is_refused():
    with pytest.raises(InputError, match="'cs'"):
        bertscore.compare(
            {"a": FRAME.old, "b": FRAME.new}, FRAME.reference, tiny(lang="en"), lang="cs"
        )


QUICK = {"resamples": 100}
MODEL = {"model_type": TINY / "roberta", "num_layers": 2}
CALLS = {
    "score": ("old reference", lambda s, a, r: bertscore.score(a, r, **MODEL).f1.mean()),
    "scorer.score": ("old reference", lambda s, a, r: s.score(a, r).f1.mean()),
    "code_score": ("old reference", lambda s, a, r: bertscore.code_score(a, r, **MODEL).f1.mean()),
    "worst": ("old reference", lambda s, a, r: s.worst(a, r, n=1)[0].f1),
    "compare": (
        "old new reference domain doc",
        lambda s, a, b, r, by, doc: bertscore.compare(
            {"a": a, "b": b}, r, s, by=by, documents=doc, **QUICK
        ).loc[("a", "b"), ["delta", "wins"]],
    ),
    "compare saved": (
        "f1 other",
        lambda s, a, b: bertscore.compare({"a": a, "b": b}, **QUICK).loc["b", "wins"],
    ),
    "differences": (
        "old new reference",
        lambda s, a, b, r: bertscore.differences(a, b, r, s).delta,
    ),
    "summarize": (
        "f1 domain",
        lambda s, a, by: bertscore.summarize(a, by=by, **QUICK).iloc[:, 1].sort_index(),
    ),
    "correlate": ("f1 human", lambda s, a, h: bertscore.correlate(a, h, **QUICK).pearson[0]),
    "correlate a dict": (
        "f1 human",
        lambda s, a, h: bertscore.correlate(a, h.to_dict(), **QUICK).pearson[0],
    ),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", CALLS)
def test_shuffled_filtered_and_reindexed_inputs_give_the_right_result_or_an_error(scorer, name):
    names, call = CALLS[name]
    frame = FRAME.assign(f1=np.linspace(0, 1, 12), other=np.linspace(1, 0, 12) ** 2)
    columns = [frame[column] for column in names.split()]
    expected, draw = np.asarray(call(scorer, *columns), float), random.Random(name)
    changes = [
        lambda series: series.sample(frac=1, random_state=draw.randrange(99)),
        lambda series: series.sort_index(),
        lambda series: series.drop(draw.choice(list(series.index))),
        lambda series: series.reindex([*series.index[1:], 100], fill_value=series.iloc[1]),
    ]
    for place in range(len(columns)):
        for change in changes:
            changed = [change(own) if n == place else own for n, own in enumerate(columns)]
            try:
                found = call(scorer, *changed)
            except InputError:
                continue
            np.testing.assert_allclose(np.asarray(found, float), expected, atol=1e-5)


def test_saved_scores_of_the_same_references_in_another_order_are_refused(scorer):
    old, new, refs = (FRAME[name].tolist() for name in ("old", "new", "reference"))
    with pytest.raises(InputError, match="same references in another order"):
        bertscore.compare({"a": scorer.score(old, refs), "b": scorer.score(new[::-1], refs[::-1])})


@pytest.mark.parametrize("key", ["by", "system"])
def test_a_missing_label_is_no_group(key):
    with pytest.raises(InputError, match="11"):
        bertscore.correlate(range(12), FRAME.human.tolist(), **{key: [*"aaabbbcccdd", np.nan]})


def test_the_interval_of_many_small_groups_holds_their_mean():
    x, noise = np.random.default_rng(0).normal(size=(2, 2400))
    value, low, high = bertscore.correlate(x, x + noise, by=np.arange(2400) // 8, **QUICK).pearson
    assert low + (high - low) / 4 < value < high - (high - low) / 4


def test_a_command_does_not_pair_rows_whose_ids_are_in_two_orders(command):
    rows = FRAME.assign(uuid=[f"u{n}" for n in range(12)], f1=np.linspace(0, 1, 12))
    rows[["uuid", "f1"]].to_csv("a.csv", index=False)
    rows[["uuid", "f1"]][::-1].to_csv("b.csv", index=False)
    status, _, said = command("compare", "a.csv", "b.csv", "--scores", "f1", model=())
    assert (status, "--id uuid" in said) == (2, True)
    both = pd.concat([rows.assign(system="a"), rows.assign(system="b", f1=rows.f1[::-1].values)])
    both.sort_values("f1")[["system", "reference", "f1"]].to_csv("t.csv", index=False)
    status, _, said = command("compare", "t.csv", "--system", "system", "--scores", "f1", model=())
    assert (status, "--id" in said) == (2, True)


def test_the_names_of_other_libraries_get_ours_in_the_error(scorer):
    with pytest.raises(TypeError, match="cands"):
        bertscore.score(predictions=["a"], references=["b"], **MODEL)
    with pytest.raises(AttributeError, match=r"max_length=.*use_as_bert_score"):
        scorer._tokenizer.model_max_length = 512
