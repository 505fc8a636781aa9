"""Controls, the user's own frames, and other libraries' metrics in the results table."""

import warnings

import numpy as np
import pandas as pd
import pytest
import sacrebleu
from rouge_score.rouge_scorer import RougeScorer
from samples import TINY

import bertscore
from bertscore import InputError

REFS = [
    ["The cats were sleeping on the mat.", "Two cats slept on a rug."],
    ["Rain fell all day in the city.", "It was raining in town."],
    ["People like foreign cars.", "Buyers prefer imported cars."],
    ["The bridge opened again on Monday.", "They reopened the bridge."],
]
SYSTEMS = {
    "old": ["A cat sleeps on mats.", "It rains in cities.", "People like autos.", "A bridge."],
    "new": ["The cats slept.", "Rain fell in town.", "Buyers like cars.", "The bridge reopened."],
}
LONG = pd.DataFrame(
    [
        {"system": name, "doc": row, "candidate": texts[row], "reference": REFS[row]}
        for name, texts in SYSTEMS.items()
        for row in (range(4) if name == "old" else [2, 0, 3, 1])
    ]
)
pytestmark = pytest.mark.filterwarnings("ignore::bertscore.BERTScoreWarning")


def table(scorer, **options):
    return bertscore.compare(SYSTEMS, REFS, scorer, resamples=100, **options)


def test_controls_are_scored_as_defined_and_change_no_test(scorer, encoded):
    plain = table(scorer, metrics=["rouge1"])
    count = len(encoded)
    found = table(scorer, metrics=["rouge1"], controls=["chance", "human"])
    assert len(encoded) == count
    assert found.loc["new", "p_value"] == plain.loc["new", "p_value"]
    assert found.loc[["(chance)", "(human)"], "p_value"].isna().all()
    human = scorer.score(*zip(*REFS, strict=True)).f1.mean().item()
    assert found.loc["(human)", "f1"] == pytest.approx(human, abs=1e-5)
    assert found.loc["(chance)", "rouge1"] < found.loc["old", "rouge1"]
    latex = bertscore.format_comparison(found, "booktabs")
    assert "BERTScore F1" in latex
    assert "\n (human)" in latex
    assert not [line for line in latex.splitlines() if line.startswith(" (") and "mathbf" in line]


def test_the_human_control_needs_two_references(scorer):
    with pytest.raises(InputError, match="two or more references"):
        bertscore.compare(SYSTEMS, [group[0] for group in REFS], scorer, controls=["human"])


@pytest.mark.parametrize(
    "library",
    ["pandas", *(pytest.param(name, marks=pytest.mark.extras) for name in ("polars", "datasets"))],
)
def test_a_long_frame_gives_the_same_table(scorer, library):
    frame = LONG
    if library != "pandas":
        module = __import__(library)
        make = module.DataFrame if library == "polars" else module.Dataset.from_dict
        frame = make(LONG.to_dict("list"))
    model = {"model_type": TINY / "roberta", "num_layers": 2}
    found = bertscore.compare(frame, system="system", id="doc", resamples=100, **model)
    pd.testing.assert_frame_equal(found, table(scorer), atol=1e-5)
    expected = scorer.score(LONG.candidate, LONG.reference).f1
    np.testing.assert_allclose(
        list(bertscore.score_table(frame, **model)["f1"]), expected, atol=1e-5
    )


@pytest.mark.parametrize("count", [1, 2])
def test_ter_chrf_and_stemmed_rouge_are_their_libraries(scorer, count):
    refs, rouge = [group[:count] for group in REFS], RougeScorer(["rouge1"], use_stemmer=True)
    found = bertscore.compare(SYSTEMS, refs, scorer, metrics=["ter", "chrf++", rouge])
    for name, texts in SYSTEMS.items():
        streams = list(zip(*refs, strict=True))
        by_row = [
            rouge.score_multi(*pair)["rouge1"].fmeasure for pair in zip(refs, texts, strict=True)
        ]
        expected = [
            sacrebleu.TER().corpus_score(texts, streams).score,
            sacrebleu.CHRF(word_order=2).corpus_score(texts, streams).score,
            np.mean(by_row),
        ]
        assert found.loc[name, ["ter", "chrf++", "rouge1"]].tolist() == pytest.approx(
            expected, abs=1e-6
        )


@pytest.mark.extras
@pytest.mark.parametrize("count", [1, 2])
def test_meteor_is_nltks(scorer, count):
    from nltk import word_tokenize
    from nltk.translate.meteor_score import meteor_score

    def words(text):
        return word_tokenize(text, preserve_line=True)

    refs = [group[:count] for group in REFS]
    found = bertscore.compare(SYSTEMS, refs, scorer, metrics=["meteor"])
    for name, texts in SYSTEMS.items():
        pairs = zip(refs, texts, strict=True)
        expected = np.mean([meteor_score(map(words, own), words(text)) for own, text in pairs])
        assert found.loc[name, "meteor"] == pytest.approx(expected, abs=1e-6)


def test_meteor_without_wordnet_says_how_to_get_it(scorer, monkeypatch):
    import nltk.corpus

    monkeypatch.setattr(nltk.data, "path", [])
    unloaded = nltk.corpus.LazyCorpusLoader("wordnet", nltk.corpus.WordNetCorpusReader, None)
    monkeypatch.setitem(vars(nltk.corpus), "wordnet", unloaded)
    with pytest.raises(InputError, match="nltk.downloader wordnet"):  # noqa: RUF043
        table(scorer, metrics=["meteor"])


def test_rouge_lsum_splits_a_paragraph_into_its_sentences(scorer):
    sentences = [group[0] for group in REFS]
    systems = {"a": [" ".join(sentences[::-1])] * 2}
    found = bertscore.compare(systems, [" ".join(sentences)] * 2, scorer, metrics=["rougeLsum"])
    assert found.loc["a", "rougeLsum"] == 1


def test_lower_is_better_reaches_the_wins_the_bold_and_the_gate(command):
    rates = pd.DataFrame({"old": np.linspace(0.04, 0.05, 30), "new": np.linspace(0.44, 0.45, 30)})
    found = bertscore.compare(rates, lower_is_better=True)
    assert (found.loc["new", "wins"], found.loc["new", "losses"]) == (0, 30)
    latex = bertscore.format_comparison(found, "booktabs")
    assert [line.split()[0] for line in latex.splitlines() if "mathbf" in line] == ["old"]
    assert "lower is better" in latex.lower()
    rates.to_csv("t.csv", index=False)
    call = "compare", "t.csv", "--scores", "old", "new", "--fail-if-worse"
    assert command(*call, "--lower_is_better", model=())[0] == 1
    assert command(*call, model=())[0] == 0


def test_percent_and_html_show_a_sorted_and_renamed_table(scorer):
    found = table(scorer, metrics=["bleu"]).sort_values("f1").rename(index={"new": "<b>"})
    page = bertscore.format_comparison(found, "html", percent=True)
    assert "&lt;b&gt;" in page
    assert f"{100 * found.loc['old', 'f1']:.2f}" in page
    assert f"{found.loc['old', 'bleu']:.2f}" in page


def test_a_single_systems_report_has_chance_and_its_worst_rows(scorer, tmp_path):
    bertscore.write_report({"new": SYSTEMS["new"]}, REFS, scorer, tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8").lower()
    assert all(word in page for word in ("(chance)", "worst", "middle", "best", "<img"))


def test_reasoning_before_a_copy_earns_no_caution(scorer):
    refs = [group[0] for group in REFS] * 5
    thinking = [f"<think>{'Let me see. ' * 9}</think>{text}" for text in refs]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert not bertscore.compare({"a": refs, "b": thinking}, refs, scorer).attrs["cautions"]


def test_select_takes_the_candidate_that_is_closest_to_a_reference(scorer):
    pool = [*SYSTEMS["old"], REFS[2][1]]
    assert bertscore.select(pool, scorer, reference=REFS[2]) == 4
    assert bertscore.select([pool, pool], scorer, reference=[pool[1], pool[0]]) == [1, 0]


def test_without_lang_bleu_has_one_tokenizer_for_rows_of_one_language(scorer):
    refs = [
        "今日は雨が降りました。",
        "東京都港区",
        "山道が閉鎖されました。",
        "国際会議開催",
        "猫が寝ています。",
    ]
    systems = {"a": [text[:-2] + "。" for text in refs]}
    found, named = (
        bertscore.compare(systems, refs, scorer, metrics=["bleu"], lang=lang)
        for lang in (None, "ja")
    )
    assert found.loc["a", "bleu"] == named.loc["a", "bleu"]


def test_a_caution_stays_for_the_metrics_that_still_see_the_difference():
    refs = [group[0].title() for group in REFS] * 5
    systems = {"a": refs, "b": [text.lower() for text in refs]}
    scorer = bertscore.BERTScorer(TINY / "roberta", 2, lowercase=True)
    assert not bertscore.compare(systems, refs, scorer).attrs["cautions"]
    (caution,) = bertscore.compare(systems, refs, scorer, metrics=["bleu"]).attrs["cautions"]
    assert "moves bleu" in caution


def test_marks_of_sentences_get_the_warning_about_special_tokens(scorer):
    with pytest.warns(bertscore.BERTScoreWarning, match="special tokens"):
        scorer.score(["<t> It rained . </t>"], ["Rain fell.<n>We left."])


def test_a_plot_keeps_the_tables_order_and_shows_any_metric(scorer):
    systems = {500: SYSTEMS["new"], 1000: SYSTEMS["old"], 2000: [group[0] for group in REFS]}
    found = bertscore.compare(systems, REFS, scorer, metrics=["chrf"])
    axes = bertscore.plot_comparison(found, metric="chrf").axes[0]
    assert [label.get_text().split()[0] for label in axes.get_yticklabels()] == [
        "500",
        "1000",
        "2000",
    ]
    assert "chrF" in axes.get_xlabel()
