"""What `help()` and an editor show."""

import dataclasses
import doctest
import inspect
import re

import jedi
import pytest
from samples import ROOT

import bertscore
from bertscore.integrations import ray, training
from bertscore.options.settings import Settings


def public_callables():
    named = [getattr(bertscore, name) for name in bertscore.__all__]
    for value in [*named, ray.score_dataset, training.reward, training.compute_metrics]:
        if callable(value) and not (inspect.isclass(value) and issubclass(value, Exception)):
            yield value
            members = vars(value).items() if inspect.isclass(value) else ()
            yield from (m for n, m in members if inspect.isfunction(m) and n[0] != "_")


@pytest.mark.parametrize("public", list(public_callables()), ids=lambda value: value.__qualname__)
def test_help_explains_every_argument(public):
    text = public.__doc__ or ""
    assert not text.startswith(f"{public.__name__}(")  # what a class gets without a docstring
    names = {name for name in inspect.signature(public).parameters if name[0] != "_"} - {"self"}
    assert names <= set(re.findall(r"\w+", text))


def test_both_signatures_have_every_option_with_its_default():
    defaults = {one.name: one.default for one in dataclasses.fields(Settings)}
    for public, absent in [(bertscore.BERTScorer, set()), (bertscore.score, {"idf_sents"})]:
        found = {name: p.default for name, p in inspect.signature(public).parameters.items()}
        assert set(defaults) - set(found) == {"idf_table", "suits_int8", *absent}
        assert all(found[name] == defaults[name] for name in set(defaults) & set(found))


def test_an_editor_completes_the_options_of_score():
    script = jedi.Script("import bertscore\nbertscore.score(a, b, ", project=jedi.Project(ROOT))
    signature = script.get_signatures()[0]  # the first overload
    assert {"lang", "long_text", "preset"} <= {parameter.name for parameter in signature.params}


def test_the_api_reference_lists_every_public_name():
    listed = re.findall(r"^::: bertscore\.(\w+)$", (ROOT / "docs/api.md").read_text("utf-8"), re.M)
    public = {name for name in dir(bertscore) if name in bertscore.__all__ and name[0] != "_"}
    assert public - set(listed) == set()


def test_the_api_reference_explains_every_name_and_option_without_its_directives():
    page = (ROOT / "docs/api.md").read_text("utf-8").partition("\n::: ")[0]
    names = {*bertscore.__all__, *inspect.signature(bertscore.BERTScorer).parameters}
    assert names - set(re.findall(r"\w+", page)) <= {"__version__"}


@pytest.mark.large
@pytest.mark.parametrize("public", [bertscore, bertscore.score, bertscore.BERTScorer])
def test_help_opens_with_an_example_that_runs(public):
    opening = "\n\n".join(inspect.getdoc(public).split("\n\n")[:2])
    example = doctest.DocTestParser().get_doctest(opening, {}, "help", None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert (failed, attempted > 1) == (0, True)
