"""Inspect and MLflow, with the real packages and no network."""

import subprocess
import sys
from pathlib import Path

import pytest
from samples import CANDS, REFS, TINY, classifier, quiet

import bertscore
from bertscore.model.loading import checkpoints

pytestmark = [pytest.mark.extras, quiet]
MODEL = {"model_type": str(TINY / "roberta"), "num_layers": 2}
S = "The bridge reopened on Monday."


@pytest.fixture
def judge(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return str(classifier(tmp_path / "judge"))


def inspect_log(scorers, prompt="How many?"):
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    samples = [
        Sample(prompt, target="5", metadata={"source": source}) for source in (["5 came."], [])
    ]
    outputs = [ModelOutput.from_content("mockllm/model", text) for text in ("5", "-5")]
    for output in outputs:
        output.usage = ModelUsage()  # or the model would fetch a tokenizer to count with
    model, task = (
        get_model("mockllm/model", custom_outputs=outputs),
        inspect_ai.Task(samples, scorer=scorers),
    )
    (log,) = inspect_ai.eval(task, model, display="none", max_samples=1, log_dir="logs")
    assert log.status == "success", log.error
    return log


def test_inspect_gets_the_scores_and_verdicts_of_the_api(judge):
    from bertscore.integrations import inspect as scorers

    log = inspect_log(
        [
            scorers.similarity(**MODEL),
            scorers.answers(model_type=judge),
            scorers.support(model_type=judge, threshold=1e-6),
        ]
    )
    right, wrong = (sample.scores for sample in log.samples)
    assert right["similarity"].value["f1"] == pytest.approx(
        bertscore.score("5", "5", **MODEL).f1.item()
    )
    assert [
        scores[name].value for scores in (right, wrong) for name in ("answers", "support")
    ] == list("CCII")
    assert right["support"].explanation == "supported '5'; evidence '5 came.'"


def test_inspect_score_finds_a_scorer_by_name(judge):
    from inspect_ai.log import read_eval_log

    location = inspect_log(None).location
    command = [
        Path(sys.executable).with_name("inspect"),
        "score",
        location,
        "--overwrite",
        "--action",
        "overwrite",
    ]
    subprocess.run(
        [*command, "--scorer", "bertscore/answers", "-S", f"model_type={judge}"], check=True
    )
    assert read_eval_log(location).results.scores[0].metrics["accuracy"].value == 0.5


def test_the_entry_point_imports_no_torch():
    program = (
        "import sys, importlib.metadata as m\n"
        "m.entry_points(group='inspect_ai')['bertscore'].load().support()\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_mlflow_loads_each_model_once_and_stays_right_under_its_threads(
    judge, tmp_path, monkeypatch
):
    for name, value in {
        "GENAI_EVAL_SCORER_RATE_LIMIT": "0",
        "GENAI_EVAL_MAX_WORKERS": "30",
        "ALLOW_FILE_STORE": "true",
        "DISABLE_TELEMETRY": "true",
    }.items():
        monkeypatch.setenv(f"MLFLOW_{name}", value)
    import mlflow

    from bertscore.integrations import mlflow as scorers

    mlflow.set_tracking_uri((tmp_path / "runs").as_uri())
    mlflow.set_experiment("test")
    texts, references = [*CANDS, S] * 9, [*REFS, S] * 9
    data = [
        {
            "inputs": {"question": "Why?", "source": [reference]},
            "outputs": text,
            "expectations": {"expected_response": reference},
        }
        for text, reference in zip(texts, references, strict=True)
    ]
    f1 = bertscore.score(texts, references, **MODEL).f1.mean().item()
    supported = bertscore.check_support(
        texts, references, questions=["Why?"] * 36, model_type=judge
    )
    bertscore.clear_cache()
    loads, load = [], checkpoints.load
    monkeypatch.setattr(checkpoints, "load", lambda *given: loads.append(given) or load(*given))
    all_three = [
        scorers.similarity(**MODEL),
        scorers.answers(model_type=judge),
        scorers.support(model_type=judge),
    ]
    metrics = mlflow.genai.evaluate(data=data, scorers=all_three).metrics
    assert metrics["bertscore_f1/mean"] == pytest.approx(f1, abs=1e-5)
    assert metrics["bertscore_support/mean"] == pytest.approx(
        supported.passed.double().mean().item()
    )
    assert metrics["bertscore_answers/mean"] >= 0.25
    assert len(loads) == 2
    feedback = all_three[2](inputs={"source": S}, outputs=S, expectations=None)
    assert f"supported {S!r}; " in feedback.rationale
    assert feedback.rationale.endswith(f"evidence {S!r}")


def test_inspects_log_never_holds_the_token(judge):
    from bertscore.integrations import inspect as scorers

    secret = {"token": "hf_s3cret"}
    log = inspect_log(
        [scorers.similarity(**MODEL, **secret), scorers.answers(model_type=judge, **secret)]
    )
    assert "judge" in log.model_dump_json()
    assert "s3cret" not in log.model_dump_json()


def test_inspect_scores_a_sample_without_a_users_message(judge):
    from inspect_ai.model import ChatMessageSystem

    from bertscore.integrations import inspect as scorers

    log = inspect_log([scorers.answers(model_type=judge)], [ChatMessageSystem(content="Count.")])
    assert all(sample.scores for sample in log.samples)


def test_mlflow_finds_the_text_in_every_kind_of_output():
    from types import SimpleNamespace

    from bertscore.integrations.mlflow import answers

    said = {"role": "assistant", "content": "5"}
    outputs = [
        SimpleNamespace(choices=[SimpleNamespace(message=SimpleNamespace(**said))]),
        SimpleNamespace(output=[{**said, "content": [{"type": "output_text", "text": "5"}]}]),
        [{"choices": [{"message": said}]}],
        {"response": "5"},
        None,
    ]
    expected = {"expected_response": "5"}
    found = [
        answers()(inputs={}, outputs=output, expectations=expected).value for output in outputs
    ]
    assert found == [True] * 4 + [False]
