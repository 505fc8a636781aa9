"""Summaries, comparisons, correlation, calibration and selection."""

import csv
import io
import json
import math
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from samples import CANDS, DATA, REFS, TINY, assert_same, quiet, stacked, tiny
from scipy import stats

import bertscore
from bertscore import BERTScoreWarning
from bertscore.analysis.ratings.coefficients import Coefficients
from bertscore.analysis.ratings.threshold import find_threshold
from bertscore.analysis.stats.statistics import Resampling, Sample, Statistics, holm

MANY = [f"{text} {number}" for number in range(10) for text in CANDS]
MANY_REFS = REFS * 10
NO_LAYER = "-m", TINY / "roberta"


def sample_of(*systems):
    rows = np.arange(len(systems[0]))
    return Sample(Statistics.of_means(systems), [rows], rows)


def test_summarize_is_seeded_and_near_the_normal_interval():
    scores = torch.rand(3, 400, generator=torch.Generator().manual_seed(0))
    found = bertscore.summarize(scores)
    assert found == bertscore.summarize(scores) != bertscore.summarize(scores, seed=1)
    mean, reach = scores[2].mean().item(), 1.96 * scores[2].std().item() / 20
    assert found.f1 == pytest.approx((mean, mean - reach, mean + reach), abs=0.1 * reach)


def test_summarize_gives_one_pair_no_interval_and_refuses_none():
    assert math.isnan(bertscore.summarize(torch.ones(3, 1)).f1.low)
    with pytest.raises(ValueError, match="at least one pair"):
        bertscore.summarize(torch.ones(3, 0))


def test_intervals_cover_the_true_mean_about_95_times_in_100():
    samples = np.random.default_rng(0).beta(18, 2, size=(600, 40))  # skewed, as scores are
    found = [
        Resampling(resamples=500, seed=i).estimates(sample_of(sample))[0][0]
        for i, sample in enumerate(samples)
    ]
    assert 0.925 < np.mean([one.low <= 0.9 <= one.high for one in found]) < 0.975


def test_equal_systems_are_called_different_about_5_times_in_100():
    a, b = np.random.default_rng(0).beta(18, 2, size=(2, 400, 20))
    p_values = [
        Resampling(seed=i).p_values(sample_of(0 * differences, differences), [(0, 1)])[0]
        for i, differences in enumerate(a - b)
    ]
    assert 0.025 < np.mean(np.array(p_values) <= 0.05) < 0.075


def test_a_small_test_is_exact_and_holm_steps_down():
    sample = sample_of(np.zeros(4), np.array([0.1, 0.2, 0.3, 0.0]))
    assert Resampling().p_values(sample, [(0, 1)]) == pytest.approx([2 / 8])
    assert holm([0.04, 0.01, 0.03, 0.9]).tolist() == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_compare_finds_the_better_system_and_calls_a_copy_equal(scorer):
    frame = bertscore.compare({"a": MANY, "copy": MANY, "perfect": MANY_REFS}, MANY_REFS, scorer)
    f1 = scorer.score(MANY, MANY_REFS).f1.mean().item()
    columns = "precision recall f1 f1_low f1_high delta delta_low delta_high p_value"
    assert list(frame) == [*columns.split(), "wins", "ties", "losses"]
    assert frame[["wins", "ties", "losses"]].values.tolist()[1:] == [[0, 30, 0], [30, 0, 0]]
    assert frame["f1"].tolist() == pytest.approx([f1, f1, 1])
    assert frame["delta"].tolist() == pytest.approx([0, 0, 1 - f1], abs=1e-6)
    assert frame["p_value"].tolist() == pytest.approx([math.nan, 1, 2e-4], nan_ok=True)
    assert frame.attrs["signature"] == scorer.signature
    other = bertscore.compare({"a": MANY, "b": MANY_REFS}, MANY_REFS, scorer, baseline="b")
    assert other.loc["a", "delta"] == pytest.approx(f1 - 1, abs=1e-6)


def test_compare_derives_idf_from_the_references_once():
    frame = bertscore.compare({"a": CANDS, "b": CANDS[::-1]}, REFS, tiny(idf=True))
    assert frame.attrs["signature"] == tiny(idf=True, idf_sents=REFS).signature


def test_compare_names_the_system_at_fault(scorer):
    with pytest.raises(ValueError, match="System 'b': There are 2 candidates but 3"):
        bertscore.compare({"a": CANDS, "b": CANDS[:2]}, REFS, scorer)
    with pytest.warns(
        BERTScoreWarning, match="System 'b': 1 of 3 .*row 2 of 'b'.* 1.0000 to 0.6667"
    ):
        bertscore.compare({"a": CANDS, "b": [*REFS[:2], ""]}, REFS, scorer)


def test_every_format_has_the_signature_and_keeps_names_as_text(scorer, tmp_path):
    name = "=a_b|$<i>$"
    frame = bertscore.compare({"x": CANDS, name: REFS}, REFS, scorer)
    texts = {
        s: bertscore.format_comparison(frame, s) for s in "text markdown latex csv json".split()
    }
    assert all(scorer.signature in text for text in texts.values())
    assert r"=a\_b\|\$&lt;i>\$" in texts["markdown"]
    assert r"=a\_b\textbar{}\$\textless{}i\textgreater{}\$ & 1.0000" in texts["latex"]
    assert list(csv.reader(io.StringIO(texts["csv"])))[2][0] == "'" + name
    assert json.loads(texts["json"])["systems"][0]["p_value"] is None
    figure = bertscore.plot_comparison(frame, tmp_path / "plot.pdf")
    assert figure.axes[0].get_yticklabels()[-1].get_text().startswith(name)


def test_the_compare_command(command, scorer):
    Path("a.txt").write_text("\n".join(CANDS))
    Path("r.txt").write_text("\n".join(REFS))
    _, out, _ = command(
        "compare", "a.txt", "a.txt", "r.txt", "-r", "r.txt", "--json", "--plot", "p.png"
    )
    systems = json.loads(out)["systems"]
    assert [system["p_value"] for system in systems] == [None, 1, 0.5]
    assert systems[0]["f1"] == pytest.approx(scorer.score(CANDS, REFS).f1.mean().item())
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


def test_correlate_averages_over_groups_and_pools_systems():
    generator = np.random.default_rng(0)
    x = generator.normal(size=120)
    y, by, system = x + generator.normal(size=120), np.arange(120) // 60, np.arange(120) % 6
    found = bertscore.correlate(x, y, by=by, resamples=200)
    for name, test in [
        ("pearson", stats.pearsonr),
        ("spearman", stats.spearmanr),
        ("kendall", stats.kendalltau),
    ]:
        value, low, high = getattr(found, name)
        assert value == pytest.approx((test(x[:60], y[:60])[0] + test(x[60:], y[60:])[0]) / 2)
        assert value - 0.2 < low < value - 0.03 < value + 0.03 < high < value + 0.2
    means = [values.reshape(20, 6).mean(0) for values in (x, y)]
    pooled = bertscore.correlate(x, y, system=system, resamples=200).system
    assert (pooled.count, pooled.pearson.value) == (6, pytest.approx(stats.pearsonr(*means)[0]))


def test_the_correlate_command_reads_decimal_commas(command, scorer):
    ratings = np.random.default_rng(0).random(30).round(2)
    frame = pd.DataFrame({"candidate": MANY, "reference": MANY_REFS, "rating": ratings})
    frame.to_csv("rated.csv", sep=";", decimal=",")
    found = json.loads(command("correlate", "rated.csv", "--human", "rating", "--json")[1])
    expected = stats.pearsonr(scorer.score(MANY, MANY_REFS).f1.double(), ratings)[0]
    assert found["pearson"] == pytest.approx(expected, abs=1e-4)
    assert f"{found['kendall']:.4f} [" in command("correlate", "rated.csv", "--human", "rating")[1]


@pytest.mark.parametrize(
    ("ratings", "message"),
    [
        ("1 2 good", "line 4.*not a number"),
        ("1 1 1", "vary"),
        ("1,000 2 3", "decimals or thousands"),
    ],
)
def test_unusable_ratings_are_named_before_any_model_loads(command, ratings, message):
    Path("r.csv").write_text(
        "candidate;reference;human\n" + "".join(f"a;b;{r}\n" for r in ratings.split())
    )
    status, _, err = command("correlate", "r.csv", model=("-m", "no/such-model", "-l", 1))
    assert status == 2
    assert re.search(message, err)


@pytest.mark.parametrize("layer", [0, 2])
def test_tune_finds_the_layer_that_made_the_ratings_in_one_pass(command, layer, encoded):
    human = tiny(num_layers=layer).score(MANY, MANY_REFS).f1.tolist()
    frame = pd.DataFrame({"candidate": MANY, "reference": MANY_REFS, "human": human})
    frame.to_json("rated.jsonl", orient="records", lines=True)
    encoded.clear()
    found = json.loads(command("tune", "rated.jsonl", "--json", model=NO_LAYER)[1])
    assert (found["best_layer"], found["pearson"], len(encoded)) == (layer, pytest.approx(1), 33)
    assert bertscore.tune(frame, tiny(all_layers=True))["f1"].idxmax() == layer


def test_a_baseline_puts_its_own_pairs_at_zero(command):
    Path("corpus.txt").write_text("\n".join([*CANDS, "", CANDS[0]]))
    assert command("baseline", "corpus.txt", "-o", "b.csv", model=NO_LAYER)[0] == 0
    assert Path("b.csv").read_text().startswith("LAYER,P,R,F\n0,")
    scorer = tiny(all_layers=True, rescale_with_baseline=True, baseline_path="b.csv")
    assert scorer.score(CANDS, CANDS[1:] + CANDS[:1]).f1.mean(1).abs().max() < 1e-5


def test_a_baseline_depends_on_the_seed_and_not_on_the_order():
    scorer = tiny(all_layers=True)
    first = bertscore.build_baseline(MANY, scorer, pairs=5)
    assert_same(
        bertscore.build_baseline(MANY[::-1], scorer, pairs=5).values.tolist(), first.values.tolist()
    )
    assert not first.equals(bertscore.build_baseline(MANY, scorer, pairs=5, seed=1))


def test_a_baseline_of_format_version_1_still_loads():
    scorer = tiny(rescale_with_baseline=True, baseline_path=DATA / "baseline-version-1.csv")
    stored = pd.read_csv(DATA / "baseline-version-1.csv").iloc[2, 1:]  # as bert-score reads it
    assert scorer.baseline_vals.tolist() == pytest.approx(stored.tolist())


@quiet
def test_select_picks_the_consensus(scorer):
    texts = [*CANDS, *REFS]
    utility = [
        stacked(scorer.score([t] * 5, [o for o in texts if o != t]))[2].mean() for t in texts
    ]
    assert bertscore.select(texts, scorer) == np.argmax(utility)
    assert bertscore.select([CANDS[0], REFS[1], REFS[1]], scorer) == 1
    assert bertscore.select(["", "", "rain"], scorer) == 2


@pytest.mark.parametrize("count", [3, 40, 700])
@pytest.mark.parametrize("levels", [2, 5, 10**6])
def test_the_coefficients_of_a_resample_are_scipys(count, levels):
    generator = np.random.default_rng(count)
    y = np.r_[0, 1, generator.integers(levels, size=count - 2)] * 1.0
    x = (y / levels + generator.normal(size=count)).round(1)
    drawn = np.r_[0, 1, generator.integers(count, size=count - 2)]
    for rows in (np.arange(count), drawn):
        found = Coefficients(x, y, levels == 2)(np.bincount(rows, minlength=count)[None] * 1.0)[
            :, 0
        ]
        a, b = x[rows], y[rows]
        assert found[:2] == pytest.approx([stats.pearsonr(a, b)[0], stats.spearmanr(a, b)[0]])
        if count <= 200 or rows is not drawn:  # for the rest, see the next test
            assert found[2] == pytest.approx(stats.kendalltau(a, b)[0])
        if levels == 2:
            wins = stats.mannwhitneyu(a[b == 1], a[b == 0]).statistic
            assert found[3] == pytest.approx(wins / b.sum() / (1 - b).sum())


def test_the_first_order_interval_of_tau_is_that_of_the_full_bootstrap():
    x, noise = np.random.default_rng(0).normal(size=(2, 300))
    y = (x + noise).round()
    draws = np.random.default_rng(0).integers(300, size=(1000, 300))
    expected = np.quantile([stats.kendalltau(x[d], y[d])[0] for d in draws], [0.025, 0.975])
    assert bertscore.correlate(x, y).kendall[1:] == pytest.approx(expected, abs=0.003)


def test_yes_and_no_labels_give_an_auc_and_a_cut_off():
    """For two unit normals 2 apart, the best cut is 1, with 84.1% right and an AUC of .921."""
    labels = np.arange(6000) % 2
    scores = 2 * labels + np.random.default_rng(0).normal(size=6000)
    found = bertscore.correlate(scores, ["No", "yes"] * 3000, resamples=200)
    assert found.auc.low < 0.921 < found.auc.high < found.auc.low + 0.02
    assert found.threshold.value == pytest.approx(1, abs=0.2)
    assert found.threshold[1:] == pytest.approx((0.841, 0.159, 0.159), abs=0.04)
    assert found == bertscore.correlate(scores, labels == 1, resamples=200)
    assert bertscore.correlate(scores, labels + 1, resamples=100).auc is None


def test_the_two_error_rates_are_told_apart():
    scores, labels = np.repeat([0.0, 1], [60, 40]), np.repeat([0.0, 1], 50)
    assert find_threshold(scores, labels, 0) == pytest.approx((0.5, 0.9, 0, 0.2))


def test_the_cut_off_is_judged_on_rows_that_did_not_choose_it():
    """On noise, the best cut-off of 30 rows is right on about 62% of those same rows."""
    noise = np.random.default_rng(0).random((200, 30))
    found = [find_threshold(scores, np.arange(30.0) % 2, 0).accuracy for scores in noise]
    assert np.mean(found) == pytest.approx(0.5, abs=0.03)


def test_the_correlate_command_prints_the_cut_off(command):
    Path("r.csv").write_text("s,human\n" + "".join(f"0.{i},{i > 4}\n" for i in range(10)))
    assert "The best cut-off is 0.45." in command("correlate", "r.csv", "--scores", "s")[1]
    found = json.loads(command("correlate", "r.csv", "--scores", "s", "--json")[1])
    assert (found["auc"], found["threshold"]["value"]) == (1, 0.45)


def test_results_show_as_small_tables(scorer):
    scores = scorer.score(MANY, MANY_REFS)
    summary, frame = bertscore.summarize(scores), scores.to_frame()
    assert frame["recall"].tolist() == scores.recall.tolist()
    assert scorer.matrix(CANDS, REFS[:2]).to_frame().index[-1] == (2, 1)
    assert summary.to_frame().loc["f1", "low"] == summary.f1.low
    agreement = bertscore.correlate(scores, scores.recall, by=[0, 1] * 15, system=[*"abc"] * 10)
    assert agreement.to_frame().loc[("system", "1"), "count"] == 3
    assert all(2 < one._repr_html_().count("<tr") < 15 for one in (scores, summary, agreement))


@quiet
def test_summarize_takes_one_tensor_or_a_scored_table(scorer):
    scores = scorer.score(CANDS, REFS)
    whole = bertscore.summarize(scores)
    assert bertscore.summarize(scores.f1) == pytest.approx(whole.f1)
    table = pd.DataFrame({"candidate": CANDS, "reference": REFS, "f1": 0.0})
    assert bertscore.summarize(scored := bertscore.score_table(table, scorer)) == whole
    assert bertscore.summarize(pd.DataFrame(scored.to_dict())) == whole


def test_a_baseline_comes_from_any_scorer(baseline, tmp_path):
    rescaled = tiny(rescale_with_baseline=True, baseline_path=baseline)
    one = bertscore.build_baseline(MANY, rescaled, tmp_path / "one.csv")
    every = bertscore.build_baseline(MANY, tiny(all_layers=True))
    pd.testing.assert_frame_equal(one, every.loc[[2]], atol=1e-6, check_index_type=False)
    again = tiny(rescale_with_baseline=True, baseline_path=tmp_path / "one.csv")
    assert again.baseline_vals.tolist() == pytest.approx(one.loc[2].tolist())
