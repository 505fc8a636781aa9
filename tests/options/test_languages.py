"""`lang`: its spellings, its model, its baseline, and texts that are in another language."""

import re
import shutil
import subprocess
import sys

import pytest
from safetensors.torch import load_file, save_file
from samples import CANDS, REFS, ROOT, TINY, assert_same, tiny

import bertscore
from bertscore import BERTScoreWarning, InputError
from bertscore.metric import rescaling
from bertscore.model.loading import hub
from bertscore.options import catalog
from bertscore.options.settings import Settings

MULTILINGUAL, XLM_R = "bert-base-multilingual-cased", "xlm-roberta-base"
GERMAN = "Der Ausschuss hat den Haushalt am Montag genehmigt."
ENGLISH = "The committee approved the new budget on Monday."


@pytest.mark.parametrize(
    ("code", "spellings"),
    [
        ("ja", ["ja", "jpn", "ja-JP", "jpn_Jpan", "Japanese", "JAPANESE", " JA ", "日本語"]),
        ("en", ["EN", "en-US", "en_GB", "english", "eng", "eng_Latn"]),
        ("zh", ["zh_CN", "zh-Hans", "cmn", "chi", "Mandarin", "zho_Hans"]),
        ("zh", ["zh-TW", "zh-HK", "zho_Hant", "Traditional Chinese"]),
        ("sr", ["srp", "sr-Cyrl", "sr-RS"]),
        ("sr-Latn", ["sr-Latn", "srp_Latn", "sr-latn-rs"]),
        ("ar", ["arb", "arb_Arab", "ar-EG"]),
        ("ko", ["kor_Hang", "ko-KR"]),
        ("nb", ["no", "nor", "nob_Latn", "Norwegian"]),
        ("he", ["iw", "heb"]),
        ("fil", ["tl", "tgl_Latn", "Tagalog"]),
        ("mul", ["mul", "others", "multilingual"]),
    ],
)
def test_a_language_is_named_as_people_write_it(code, spellings):
    assert {Settings(lang=spelling).lang for spelling in spellings} == {code}


@pytest.mark.parametrize("lang", ["englsh", "cn", "jp", "python", "", "und", "en us", "x-1"])
def test_what_names_no_language_is_refused(lang):
    with pytest.raises(InputError, match=f"lang='{lang}' names no language.*such as 'en'"):
        Settings(lang=lang)


@pytest.mark.parametrize(
    ("model", "layer", "languages"),
    [
        ("roberta-large", 17, "en"),
        ("bert-base-chinese", 8, "zh zh-TW"),
        ("allenai/scibert_scivocab_uncased", 8, "en-sci"),
        ("dbmdz/bert-base-turkish-cased", 10, "tr"),
        (MULTILINGUAL, 9, "ja ru ar hi de my yo yue mul hi-Latn la uz-Cyrl"),
        (XLM_R, 9, "am si km ti lo ckb ps sd ug or tig"),  # The last two go by their script.
    ],
)
def test_a_language_gets_a_model_that_knows_its_script(model, layer, languages):
    chosen = [Settings(lang=lang).completed() for lang in languages.split()]
    assert {(settings.name, settings.num_layers) for settings in chosen} == {(model, layer)}


@pytest.mark.parametrize("preset", [None, "robust"])
@pytest.mark.parametrize("lang", ["bo", "dz", "dv", "Cherokee", "mn-Mong", "shi-Tfng"])
def test_a_script_that_no_default_model_knows_is_an_error(lang, preset):
    with pytest.raises(InputError, match=r"No default model knows the script.*model_type"):
        bertscore.score("a", "b", lang=lang, preset=preset)
    assert tiny(lang=lang).score("a", "a").f1 == pytest.approx(1)


def test_over_a_hundred_languages_have_a_baseline_for_every_layer_as_the_readme_says():
    readme = (ROOT / "baselines/README.md").read_text("utf-8")
    rows = re.findall(r"^\| (\S+) \| [^|]+ \| (\S+) \| \d+ \| (?:NTREX|published) \|", readme, re.M)
    assert len(rows) > 100
    for lang, model in rows:
        settings = Settings(lang=lang).completed()
        layers = list(rescaling.find_baseline(settings))
        assert settings.name == model
        assert layers == list(range(25 if lang == "en" else 13))


def test_a_missing_baseline_names_the_references():
    with pytest.raises(InputError, match=r"language 'ja'\. .*='references'"):
        bertscore.BERTScorer("roberta-base", lang="ja", rescale_with_baseline=True)


@pytest.mark.large
@pytest.mark.parametrize(
    ("lang", "one", "other"),
    [
        ("am", "መንግሥት አዲስ የባቡር መስመር ለመገንባት ወሰነ።", "ልጆቹ ትናንት በወንዙ አጠገብ ኳስ ተጫወቱ።"),
        (
            "Japanese",
            "政府は新しい鉄道の建設を決めた。",
            "子どもたちは昨日、川のそばで遊んでいました。",
        ),
        ("my", "အစိုးရသည် ရထားလမ်းသစ် ဖောက်မည်။", "ကလေးများ မနေ့က မြစ်ဘေးတွင် ကစားကြသည်။"),
        ("ru-RU", "Правительство решило построить железную дорогу.", "Вчера дети играли у реки."),
    ],
)
def test_unrelated_sentences_score_low_once_rescaled(lang, one, other):
    f1 = bertscore.score([one, one], [one, other], lang=lang, rescale_with_baseline=True).f1
    assert f1[0] == pytest.approx(1, abs=1e-4)
    assert abs(f1[1]) < 0.35


@pytest.mark.checkpoint
def test_a_copy_of_a_known_model_can_use_its_layer_and_baseline(tmp_path, command):
    source = hub.fetch(Settings(model_type="distilroberta-base"), lambda folder: folder)
    folder = shutil.copytree(source, tmp_path / "distilroberta-base")
    options = {"lang": "en", "rescale_with_baseline": True}
    with pytest.raises(InputError, match="--copy_of distilroberta-base"):
        bertscore.score(CANDS, REFS, folder, 5, **options)
    found = bertscore.score(CANDS, REFS, folder, copy_of="distilroberta-base", **options)
    assert_same(found, bertscore.score(CANDS, REFS, "distilroberta-base", **options))
    assert catalog.best_layers()["distilroberta-base"] == 5


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("en", GERMAN),
        ("en", "Das Feuer verursachte den Stromausfall."),
        ("en", "Der Hund biss den Briefträger."),
        ("en", "Le chat dort sur le canapé depuis ce matin."),
        ("en", "Pemerintah akan membangun jalan baru di daerah itu."),
        ("de", ENGLISH),
        ("fr", GERMAN),
        ("nb", ENGLISH),
    ],
)
def test_texts_in_another_language_get_one_warning_that_names_the_assumed_one(lang, text):
    with pytest.warns(BERTScoreWarning, match=f"candidates look like.*lang='{lang}'") as caught:
        tiny(lang=lang).score(["Berlin", text], ["Berlin", "Berlin"])
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("de", GERMAN),
        ("mul", GERMAN),
        (None, GERMAN),
        ("en", "Guten Morgen!"),
        ("en", "Gabriel García Márquez, Ludwig van Beethoven, Jean-Paul Sartre, São Paulo"),
        ("en", "She ordered crème brûlée and a café au lait at the bistro."),
        ("en", "for (i = 0; i < n; i++) { sum += x[i]; }"),
        ("hr", "Vlada je danas donela odluku o izgradnji nove pruge."),  # Serbian, its close kin
        ("bem", "Ubuteko bwapingwile ukukuula umusebo upya mu ncende ilya."),
    ],
)
def test_names_short_texts_and_close_relatives_get_none(lang, text):
    assert tiny(lang=lang).evaluate([(text, text)]).notes == [frozenset()]


def test_rows_from_the_store_are_judged_by_this_calls_language(tmp_path):
    tiny(lang="de", store=tmp_path / "scores.db").score(GERMAN, GERMAN)
    with pytest.warns(BERTScoreWarning, match="candidates and references look like 'de'"):
        tiny(lang="en", store=tmp_path / "scores.db").score(GERMAN, GERMAN)


@pytest.mark.parametrize(
    ("lang", "likely"),
    [
        *[("en-de", "de"), ("de-en", "en"), ("en,de", "de"), ("EN_DE", "de"), ("eng-deu", "de")],
        *[("en2zh", "zh"), ("en-uk", "uk"), ("cs -> uk", "uk"), ("en-ru", "ru")],
        *[("ua", "uk"), ("kr", "ko"), ("jp", "ja"), ("dk", "da"), ("se", "sv"), ("gr", "el")],
    ],
)
def test_a_pair_or_a_country_is_refused_with_the_likely_code(lang, likely):
    with pytest.raises(InputError, match=f"(lang=|mean )'{likely}'"):
        Settings(lang=lang)


@pytest.mark.parametrize("lang", ["en-DE", "fr-ca", "pt-br", "es-ar", "de-ch", "zh-tw", "de-de"])
def test_a_language_with_its_country_is_no_pair(lang):
    assert Settings(lang=lang).lang == lang[:2]


@pytest.mark.parametrize(
    ("family", "name", "reason"),
    [
        ("bert", "distilroberta-base", "it is a bert model"),
        ("bert", "bert-large-uncased", "it has 3 layers"),
        ("bert", "my-model", "not a known model"),
    ],
)
def test_a_folder_that_is_not_the_named_model_is_refused(family, name, reason):
    with pytest.raises(InputError, match=reason):
        tiny(family, copy_of=name)


@pytest.mark.checkpoint
def test_a_copy_that_was_trained_further_is_refused(tmp_path):
    source = hub.fetch(Settings(model_type="distilroberta-base"), lambda folder: folder)
    folder = shutil.copytree(source, tmp_path / "tuned")
    tensors = load_file(folder / "model.safetensors")
    tensors["roberta.embeddings.word_embeddings.weight"] += 0.002
    save_file(tensors, tmp_path / "weights")
    (tmp_path / "weights").replace(folder / "model.safetensors")
    with pytest.raises(InputError, match="their weights differ"):
        bertscore.BERTScorer(folder, copy_of="distilroberta-base")


def test_an_english_run_imports_nothing_for_languages():
    program = (
        "import sys, bertscore\n"
        f"bertscore.score({ENGLISH!r}, 'Rain fell', {str(TINY / 'roberta')!r}, 2, lang='en')\n"
        "assert not {'py3langid', 'langcodes'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
