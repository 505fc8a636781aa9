"""The whole results table: subsets, documents, other metrics and languages, in every format."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sacrebleu
from rouge_score.rouge_scorer import RougeScorer
from samples import CANDS, REFS, ROOT, TINY, assert_same, quiet, tiny
from scipy import stats

import bertscore
from bertscore import BERTScoreWarning, InputError
from bertscore.analysis.stats.statistics import holm
from bertscore.model.loading import checkpoints
from bertscore.options import catalog, languages
from bertscore.reporting.formats import STYLES

RANDOM = np.random.default_rng(0)
DOMAINS = ["news"] * 30 + ["chat"] * 10
OLD = RANDOM.normal(0.8, 0.05, 40)
NUMBERS = {"old": OLD, "new": OLD + np.repeat([0.03, -0.05], [30, 10]) + RANDOM.normal(0, 0.01, 40)}
WORDS = "the old train was late and nobody asked why rain fell on new cars today".split()


def sentences(count, seed):
    draw = np.random.default_rng(seed)
    return [
        " ".join(WORDS[i] for i in sorted(draw.choice(15, 4 + n % 9, False))) for n in range(count)
    ]


TEXTS = {"old": sentences(40, 1), "new": sentences(40, 2)}
GOLD = sentences(40, 3)


def test_subsets_come_first_and_then_their_pool_and_their_mean():
    table = bertscore.compare(NUMBERS, by=DOMAINS)
    assert list(table.index) == [(s, n) for s in ("news", "chat", "all", "mean") for n in NUMBERS]
    change = NUMBERS["new"] - OLD
    parts = change[:30].mean(), change[30:].mean()
    expected = [*parts, change.mean(), np.mean(parts)]
    assert table.xs("new", level="system")["delta"].tolist() == pytest.approx(expected)
    alone = bertscore.compare({name: values[30:] for name, values in NUMBERS.items()})
    pd.testing.assert_frame_equal(*(t.drop(columns="p_value") for t in (table.loc["chat"], alone)))
    error = np.hypot(stats.sem(change[:30]), stats.sem(change[30:])) / 2
    low, high = table.loc[("mean", "new"), ["delta_low", "delta_high"]]
    assert high - low == pytest.approx(2 * 2.02 * error, rel=0.15)


def test_holms_correction_covers_the_whole_table():
    noise = np.random.default_rng(1).normal(size=(2, 12))
    systems, by = {"a": np.zeros(12), "b": noise[0] + 1, "c": noise[1] + 1}, ["x"] * 6 + ["y"] * 6

    def exact(change):
        return stats.permutation_test((change,), np.mean, permutation_type="samples").pvalue

    sections = [slice(6), slice(6, 12), slice(12), slice(12)]
    raw = [exact(systems[name][rows]) for rows in sections for name in "bc"]
    found = bertscore.compare(systems, by=by)["p_value"].dropna()
    assert found.tolist() == pytest.approx(holm(raw).tolist())


def test_a_clear_loss_stays_significant_in_a_table_of_many_tests():
    systems = {n: OLD.repeat(15) - 0.1 * (n == 9) for n in range(10)}
    table = bertscore.compare(systems, by=np.arange(600) % 20, resamples=100)
    assert table.xs(9, level="system")["p_value"].max() < 0.01


def test_length_bins_follow_the_references():
    table = bertscore.compare(NUMBERS, GOLD, by="length")
    assert list(table.attrs["subsets"].items()) == [
        ("4-5 words", 10), ("6-7 words", 10), ("8-10 words", 12), ("11-12 words", 8)
    ]  # fmt: skip
    with pytest.raises(InputError, match="needs the references"):
        bertscore.summarize(OLD, by="length")


def test_summarize_gives_a_row_for_each_subset(scorer):
    scores = scorer.score(TEXTS["old"], GOLD)
    frame = bertscore.summarize(scores, by=DOMAINS)
    assert frame["count"].to_dict() == {"news": 30, "chat": 10, "all": 40, "mean": 40}
    alone = bertscore.summarize(scores.f1[30:])
    assert frame.loc["chat", ["f1", "f1_low", "f1_high"]].tolist() == pytest.approx(alone)


def test_verdicts_are_compared_by_subset_and_document():
    verdicts = {name: bertscore.check_answers(["1"] * right + ["2"] * (40 - right), [1] * 40)
                for name, right in [("old", 40), ("new", 30)]}  # fmt: skip
    table = bertscore.compare(verdicts, by=DOMAINS)
    assert table.xs("new", level="system")["pass_rate"].tolist() == [1, 0, 0.75, 0.5]
    assert table.loc[("mean", "old"), "pass_rate_low"] < 0.95
    by_document = bertscore.compare(verdicts, documents=np.arange(40) // 5)
    assert by_document.loc["new", "p_value"] == 0.5  # two documents differ
    assert bertscore.summarize(verdicts["new"], by=DOMAINS).loc["mean", "pass_rate"] == 0.5


def alike_within_documents(draw, documents=15, size=6):
    """Two equal systems, each of which is better on some whole documents."""
    hardness = draw.normal(0.85, 0.03, documents).repeat(size)
    return {
        name: hardness
        + draw.normal(0, 0.02, documents).repeat(size)
        + draw.normal(0, 0.01, len(hardness))
        for name in ("old", "new")
    }, np.arange(documents).repeat(size)


def test_with_documents_equal_systems_are_seldom_called_different():
    draw = np.random.default_rng(0)
    rejected = []
    for _ in range(200):
        systems, documents = alike_within_documents(draw, 10)
        tables = [bertscore.compare(systems, documents=d, resamples=100) for d in (documents, None)]
        rejected.append([table.loc["new", "p_value"] < 0.05 for table in tables])
    by_document, by_segment = np.mean(rejected, 0)
    assert by_document <= 0.07 < 0.25 < by_segment


def test_intervals_by_document_cover_the_true_values():
    draw = np.random.default_rng(0)
    covered = []
    for _ in range(150):
        systems, documents = alike_within_documents(draw, 25)
        mean = bertscore.summarize(systems["old"], documents=documents, resamples=300)
        r = bertscore.correlate(*systems.values(), documents=documents, resamples=200).pearson
        covered.append([mean.low < 0.85 < mean.high, r.low < 9 / 14 < r.high])
    assert np.mean(covered, 0).min() > 0.88


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": DOMAINS[1:]}, "40 rows but 39 labels in by"),
        ({"documents": [1, None] * 20}, "documents has no label in row 1"),
        ({"by": pd.Series([*DOMAINS[:39], np.nan])}, "by has no label in row 39"),
        ({"by": [*DOMAINS[:39], "poem"]}, "'poem' has only one segment"),
        ({"by": DOMAINS, "documents": np.arange(40) // 10}, "'chat' has only one document"),
        ({"by": ["all"] * 40}, "label 'all'"),
        ({"metrics": ["blue"]}, "no metric 'blue'. Use bleu"),
        ({"metrics": {"delta": len}}, "column 'delta' already"),
        ({"lang": ["en", "en-de"] * 20}, "In row 1, lang='en-de' names two"),
    ],
)
def test_bad_labels_and_metrics_are_named_before_anything_is_scored(
    scorer, encoded, options, message
):
    with pytest.raises(InputError, match=message):
        bertscore.compare(TEXTS, GOLD, scorer, **options)
    assert not encoded


def test_a_subset_that_is_too_small_for_significance_gets_a_warning():
    with pytest.warns(BERTScoreWarning, match=r"\['poem'\] have fewer than 6 segments"):
        bertscore.compare(NUMBERS, by=[*DOMAINS[:37], *["poem"] * 3])


@quiet
@pytest.mark.parametrize(
    "references",
    [
        GOLD,
        [[a, b][: 1 + n % 2] for n, (a, b) in enumerate(zip(GOLD, sentences(40, 4), strict=True))],
    ],
)
def test_bleu_chrf_and_rouge_are_those_of_their_libraries(scorer, references):
    kinds = ["rouge1", "rouge2", "rougeL", "rougeLsum"]
    systems = TEXTS | {
        "terse": ["zebra the"] * 40,
        "lines": [t.replace(" on", "\non") for t in GOLD],
    }
    table = bertscore.compare(
        systems, references, scorer, by=DOMAINS, metrics=["bleu", "chrf", *kinds]
    )
    groups = [[own] if isinstance(own, str) else own for own in references]
    for subset, rows in {"chat": slice(30, 40), "all": slice(40)}.items():
        streams = [[[*own, None][n] for own in groups[rows]] for n in (0, 1)]
        for name, texts in systems.items():
            expected = [
                sacrebleu.corpus_bleu(texts[rows], streams).score,
                sacrebleu.corpus_chrf(texts[rows], streams).score,
            ]
            each = list(map(RougeScorer(kinds).score_multi, groups[rows], texts[rows]))
            expected += [np.mean([scores[kind].fmeasure for scores in each]) for kind in kinds]
            found = table.loc[(subset, name), ["bleu", "chrf", *kinds]]
            assert found.tolist() == pytest.approx(expected, abs=1e-6)


@quiet
def test_the_test_of_bleu_agrees_with_sacrebleus_own(scorer):
    from sacrebleu.significance import PairedTest

    test = PairedTest(list(TEXTS.items()), {"BLEU": sacrebleu.BLEU()}, [GOLD], "ar", 4000)
    table = bertscore.compare(TEXTS, GOLD, scorer, metrics="bleu")
    assert table.loc["new", "bleu_p_value"] == pytest.approx(test()[1]["BLEU"][1].p_value, abs=0.03)
    assert "tok:13a" in bertscore.format_comparison(table).splitlines()[-1]


@quiet
@pytest.mark.parametrize("is_named", [True, False])
@pytest.mark.parametrize(
    ("lang", "text", "near"),
    [
        ("zh", "政府决定修建一条新的铁路", "政府决定修建一条新的公路"),
        ("ja", "政府は新しい鉄道の建設を決めた", "政府は新しい道路の建設を決めた"),
        ("th", "รัฐบาลตัดสินใจสร้างทางรถไฟสายใหม่", "รัฐบาลตัดสินใจสร้างถนนสายใหม่"),
        (
            "ru",
            "Правительство решило построить новую дорогу",
            "Правительство решило построить новую школу",
        ),
        ("hi", "सरकार ने नई रेल लाइन बनाने का फैसला किया", "सरकार ने नई रेल लाइन बनाने का वादा किया"),
    ],
)
def test_each_script_gets_a_tokenizer_that_sees_its_words(scorer, lang, text, near, is_named):
    names = ["bleu", "chrf", "rouge2", "rougeL"]
    systems = {"copy": [text] * 2, "near": [near] * 2}
    table = bertscore.compare(
        systems, [text] * 2, scorer, metrics=names, lang=lang if is_named else None
    )
    assert table.loc["copy", names].tolist() == pytest.approx([100, 100, 1, 1])
    shares = table.loc["near", names] / table.loc["copy", names]
    assert 0.4 < shares.min() <= shares.max() < 0.95


@quiet
def test_a_metric_of_the_users_own_is_tested_like_any_scores(scorer):
    def length_gap(cands, refs):
        return [abs(len(c) - len(r)) for c, r in zip(cands, refs, strict=True)]

    table = bertscore.compare(TEXTS, GOLD, scorer, metrics={"gap": length_gap})
    plain = bertscore.compare({name: length_gap(texts, GOLD) for name, texts in TEXTS.items()})
    found = table.loc["new", ["gap", "gap_delta", "gap_p_value"]]
    assert found.tolist() == pytest.approx(plain.loc["new", ["f1", "delta", "p_value"]].tolist())
    with pytest.raises(InputError, match="one finite number for each of the 40 rows"):
        bertscore.compare(TEXTS, GOLD, scorer, metrics={"corpus": lambda cands, refs: 0.5})


@pytest.fixture
def tiny_defaults(monkeypatch):
    """German and Spanish share a tiny BERT, and Japanese has a tiny RoBERTa."""
    folders = {
        lang: str(TINY / ("roberta" if lang == "ja" else "bert")) for lang in ("de", "es", "ja")
    }
    monkeypatch.setattr(languages, "default_model", folders.__getitem__)
    monkeypatch.setattr(catalog, "best_layers", lambda: dict.fromkeys(folders.values(), 2))
    floors = {"de": 0.1, "es": 0.3, "ja": 0.5}
    monkeypatch.setattr(catalog, "built_in_baseline", lambda lang, _: {2: (floors[lang],) * 3})
    bertscore.clear_cache()


@quiet
def test_each_row_gets_its_languages_model_and_baseline_and_each_model_loads_once(
    tiny_defaults, monkeypatch
):
    loads, load = [], checkpoints.load
    monkeypatch.setattr(checkpoints, "load", lambda *a: loads.append(a) or load(*a))
    langs = ["de", "Japanese", "es"]
    found, name = bertscore.score(
        CANDS, REFS, lang=langs, rescale_with_baseline=True, return_hash=True
    )
    assert len(loads) == 2
    assert re.fullmatch(r"de,es: .*bert_L2.* \+ ja: .*roberta_L2.*", name)
    for row, lang in enumerate(langs):
        alone = bertscore.score(CANDS[row], REFS[row], lang=lang, rescale_with_baseline=True)
        assert_same([measure[row : row + 1] for measure in found], alone)
    with pytest.warns(BERTScoreWarning, match="de, es, ja are pooled"):
        bertscore.summarize(found)


@quiet
def test_compare_takes_a_scorer_for_each_language(tmp_path):
    scorers, langs = {"de": tiny("bert"), "ja": tiny()}, ["de", "ja"] * 20
    table = bertscore.write_report(TEXTS, GOLD, scorers, tmp_path / "r.html", lang=langs, by=langs)
    for start, (lang, scorer) in enumerate(scorers.items()):
        f1 = scorer.score(TEXTS["new"][start::2], GOLD[start::2]).f1.mean().item()
        assert table.loc[(lang, "new"), "f1"] == pytest.approx(f1)
        assert scorer.hash in table.attrs["hash"]
    assert "'all' and 'mean' pool de, ja" in table.attrs["cautions"][-1]
    with pytest.raises(InputError, match="Row 1 is in 'ja', but there are scorers only for"):
        bertscore.compare(TEXTS, GOLD, {"de": tiny()}, lang=langs)


def test_one_command_makes_the_table_the_figure_and_the_report(command, tiny_defaults):
    words = (
        "--system system --id lang --id segment --lang_column lang --by lang --metrics bleu chrf"
    )
    words += " --format booktabs --layout wide -o t.tex --plot f.pdf --report r.html"
    assert (
        command("compare", ROOT / "examples/translations.jsonl", *words.split(), model=())[0] == 0
    )
    table = Path("t.tex").read_text()
    assert re.search(r"System.*\{de\}.*\{es\}.*\{all\}.*\{mean\}", table)
    assert table.count(r"\mathbf") >= 12
    assert "20 segments (de 10, es 10)" in table
    assert re.search(r"</p>\n<ul><li>Against &#39;Baseline", Path("r.html").read_text("utf-8"))


def test_the_command_compares_columns_of_scores_without_a_model(command):
    frame = pd.DataFrame(NUMBERS | {"domain": DOMAINS, "id": range(40)})
    frame.to_csv("wide.csv")
    frame.melt(["id", "domain"], var_name="system").sample(frac=1, random_state=0).to_csv(
        "long.csv"
    )
    expected = bertscore.compare(NUMBERS, by=DOMAINS).loc[("chat", "new"), "delta"]
    for words in ("wide.csv --scores old new", "long.csv --scores value --system system --id id"):
        out = command(
            "compare", *words.split(), "--by", "domain", "--baseline", "old", "--json", model=()
        )[1]
        deltas = {
            (row["subset"], row["system"]): row["delta"] for row in json.loads(out)["systems"]
        }
        assert deltas["chat", "new"] == pytest.approx(expected)


@pytest.mark.parametrize("style", STYLES)
def test_every_format_groups_subsets_also_after_a_concat(style):
    parts = {
        name: bertscore.compare({system: values[rows] for system, values in NUMBERS.items()})
        for name, rows in {"news": slice(20), "chat": slice(20, 40)}.items()
    }
    for table in (bertscore.compare(NUMBERS, by=DOMAINS), pd.concat(parts)):
        text = bertscore.format_comparison(table, style)
        assert ("('" in text, "chat" in text, "nan" in text.lower()) == (False, True, False)
        if style == "booktabs":
            assert text.count(r"\mathbf") == len(table) // 2
            assert "on 40 segments (news" in text


def test_a_caption_explains_only_its_own_table():
    systems = {"a": OLD, "b": OLD - 0.0001, "c": NUMBERS["new"]}
    table = bertscore.compare(systems)
    bare, usual = (
        bertscore.format_comparison(table, "booktabs", columns=c) for c in (["f1"], None)
    )
    assert r"\Delta" not in bare
    assert "Only $p$ is corrected" in usual
    assert "$0.000^{***" in usual


def test_the_plot_has_a_panel_for_each_subset_and_no_hash(scorer):
    figure = bertscore.plot_comparison(bertscore.compare(NUMBERS, by=DOMAINS))
    assert [axes.get_title() for axes in figure.axes] == ["news", "chat", "all", "mean"]
    means, deltas = bertscore.plot_comparison(
        bertscore.compare({"a": GOLD, "b": GOLD}, GOLD, scorer)
    ).axes
    assert (means.get_title(), deltas.texts[0].get_text()) == ("", "p > 0.99")
    assert deltas.get_xlim()[1] < 0.5 < means.get_xlim()[0]


def test_a_heatmap_fits_a_column_and_a_long_text_is_shown_by_sentence(scorer):
    assert scorer.align(GOLD[8], TEXTS["old"][8]).plot(level="word").get_size_inches()[0] <= 3.5
    article = [f"{text.capitalize()} today." for text in sentences(20, 5)]
    axes = scorer.align(" ".join(article), " ".join(article[::-1])).plot().axes[0]
    labels = [label.get_text() for label in axes.get_yticklabels()]
    assert [label[:12] for label in labels] == [text[:12] for text in article]


def test_correlate_tests_each_metric_against_the_first():
    draw = np.random.default_rng(0)
    human = draw.normal(size=300)
    metrics = {
        name: human + noise * draw.normal(size=300)
        for name, noise in [("a", 1), ("b", 1), ("c", 3)]
    }
    table = bertscore.correlate(metrics | {"same": metrics["a"]}, human)
    expected = [stats.pearsonr(values, human)[0] for values in metrics.values()]
    assert table["pearson"].tolist()[:3] == pytest.approx(expected)
    assert table.loc["c", "delta"] == pytest.approx(expected[2] - expected[0])
    assert table.loc["c", "p_value"] < 0.001 < 0.05 < table.loc["b", "p_value"]
    assert table.loc["same", "p_value"] == 1


def test_equally_good_metrics_are_seldom_called_different():
    draw = np.random.default_rng(0)
    p_values = []
    for _ in range(200):
        human, *noise = draw.normal(size=(3, 60))
        metrics = {"a": human + noise[0], "b": human + noise[1]}
        p_values.append(bertscore.correlate(metrics, human, resamples=200).loc["b", "p_value"])
    assert 0.01 <= np.mean(np.array(p_values) < 0.05) <= 0.07


def test_the_correlate_command_sets_sentence_bleu_beside_our_scores(command):
    human = [sacrebleu.sentence_bleu(c, [r]).score for c, r in zip(TEXTS["old"], GOLD, strict=True)]
    pd.DataFrame({"candidate": TEXTS["old"], "reference": GOLD, "human": human}).to_csv("r.csv")
    found = json.loads(command("correlate", "r.csv", "--metrics", "bleu", "--json")[1])["metrics"]
    assert [row["metric"] for row in found] == ["f1", "bleu"]
    assert found[1]["pearson"] == pytest.approx(1)
    assert "paired bootstrap" in command("correlate", "r.csv", "--metrics", "chrf")[1]


def test_results_print_as_small_tables_and_say_when_no_cut_off_helps():
    agreement = bertscore.correlate(OLD, [1] * 18 + [0] * 2 + [1] * 20)
    assert "No cut-off beats passing every row" in str(agreement)
    summary = bertscore.summarize(np.stack([OLD] * 3))
    for result in (bertscore.correlate(OLD, NUMBERS["new"], by=DOMAINS), summary):
        assert 3 <= len(str(result).splitlines()) <= 5
        assert max(map(len, str(result).splitlines())) < 120


def test_tune_names_the_layers_that_tie(command):
    human = tiny().score(TEXTS["old"], GOLD).f1.numpy()
    frame = pd.DataFrame({"candidate": TEXTS["old"], "reference": GOLD, "human": human})
    assert bertscore.tune(frame, tiny(all_layers=True)).attrs["ties"] in ([], [1], [3], [1, 3])
    frame.assign(human=human + RANDOM.normal(size=40)).to_csv("noisy.csv")
    assert re.search(
        r"layer \d, \d, \d, which tie",
        command("tune", "noisy.csv", model=("-m", TINY / "roberta"))[1],
    )


def test_select_takes_many_pools(scorer, command):
    pools = [sentences(5, seed) for seed in range(20)]
    expected = [bertscore.select(pool, scorer) for pool in pools]
    assert bertscore.select(pools, scorer) == expected
    Path("flat.txt").write_text("\n".join(text for pool in pools for text in pool))
    pd.DataFrame({"candidate": pools}).to_json("lists.jsonl", orient="records", lines=True)
    pd.DataFrame({"candidate": pools}).explode("candidate").to_csv("long.csv", index_label="prompt")
    for number, texts in enumerate(zip(*pools, strict=True)):
        Path(f"{number}.txt").write_text("\n".join(texts))
    chosen = [pool[index] for pool, index in zip(pools, expected, strict=True)]
    for words in [
        "flat.txt --pool_size 5",
        "lists.jsonl",
        "long.csv --pool prompt",
        "0.txt 1.txt 2.txt 3.txt 4.txt",
    ]:
        assert command("select", *words.split())[1].splitlines() == chosen


def test_score_is_a_command_and_the_help_lists_the_commands_first(command, capsys):
    assert command("score", "-c", "Rain", "-r", "Rain") == command("-c", "Rain", "-r", "Rain")
    with pytest.raises(SystemExit):
        command("--help", model=())
    assert "  compare " in "".join(capsys.readouterr().out.splitlines()[:8])
