"""The caller's torch state moves no score, and is left as it was."""

import subprocess
import sys
import weakref
from contextlib import contextmanager

import pytest
import torch
import transformers
from samples import CANDS, REFS, TINY, assert_same, tiny
from transformers.integrations import deepspeed

import bertscore
from bertscore.model import batching
from bertscore.model.encoder import Encoder
from bertscore.model.inference import inference_context

FLAGS = """
import sys, torch
from bertscore.model.inference import inference_context
b = torch.backends

def flags():
    return [o.fp32_precision for o in (b.cuda.matmul, b.cudnn.conv, b.mkldnn.matmul, b.mkldnn.conv)]

def state():
    try:
        older = torch.get_float32_matmul_precision()
    except RuntimeError:
        older = "mixed"
    kept, found = b.fp32_precision, [older, b.fp32_precision, flags()]
    for parent in ("ieee", "tf32", kept):  # which flags inherit is part of the state
        b.fp32_precision = parent
        found.append(flags())
    return found

for step in sys.argv[1:]:
    exec(step)
    before = state()
    with inference_context():
        inside = flags(), b.cuda.matmul.allow_tf32
    assert inside == (["ieee"] * 4, False), (step, inside)
    assert state() == before, (step, before, state())
"""


@pytest.mark.skipif(not hasattr(torch.backends, "fp32_precision"), reason="needs torch 2.9")
def test_precision_is_full_inside_and_as_it_was_afterwards():
    steps = [
        *("pass", "b.fp32_precision = 'tf32'", "b.fp32_precision = 'none'"),
        *("b.cuda.matmul.allow_tf32 = True", "torch.set_float32_matmul_precision('medium')"),
        *("b.mkldnn.conv.fp32_precision = 'bf16'", "b.cudnn.allow_tf32 = True"),
        *("torch.set_float32_matmul_precision('highest')", "b.cuda.matmul.fp32_precision = 'tf32'"),
    ]
    done = subprocess.run([sys.executable, "-c", FLAGS, *steps], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@contextmanager
def default(setter, value, usual):
    setter(value)
    try:
        yield
    finally:
        setter(usual)
        # In torch 2.6, a default device of None leaves this behind, and get_default_device fails.
        vars(torch._GLOBAL_DEVICE_CONTEXT).pop("device_context", None)


@pytest.mark.parametrize("family", ["roberta", "deberta-v3", "t5"])
@pytest.mark.parametrize(
    "surroundings",
    [
        lambda: torch.device("meta"),
        lambda: default(torch.set_default_device, "meta", None),
        lambda: default(torch.set_default_dtype, torch.bfloat16, torch.float32),
        lambda: default(torch.set_default_dtype, torch.float64, torch.float32),
        lambda: torch.autocast("cpu"),
        torch.inference_mode,
    ],
)
def test_loading_and_every_way_to_score_ignore_the_defaults(family, surroundings, baseline):
    def results():
        scorer = tiny(family, rescale_with_baseline=True, baseline_path=baseline, multi_ref="best")
        alignment = scorer.align(CANDS[0], REFS)
        found = *scorer.score(CANDS, [REFS] * 3), scorer.matrix(CANDS).f1, alignment.similarity
        return found, alignment.f1, bertscore.select(CANDS, scorer)

    with surroundings():
        found = results()
    torch.testing.assert_close(found, results(), atol=1e-6, rtol=0)


def test_weights_load_whole_beside_sharded_training(scorer, monkeypatch):
    class Zero3:
        def is_zero3(self):
            return True

    config = weakref.ref(zero3 := Zero3())
    monkeypatch.setattr(deepspeed, "_hf_deepspeed_config_weak_ref", config)
    monkeypatch.setenv("ACCELERATE_USE_FSDP", "true")
    monkeypatch.setenv("FSDP_CPU_RAM_EFFICIENT_LOADING", "true")
    monkeypatch.setenv("LOCAL_RANK", "1")
    torch.distributed.init_process_group(
        "gloo", store=torch.distributed.HashStore(), rank=0, world_size=1
    )
    try:
        assert_same(tiny().score(CANDS, REFS), scorer.score(CANDS, REFS))
        assert transformers.integrations.fsdp.is_fsdp_enabled()
    finally:
        torch.distributed.destroy_process_group()
    assert deepspeed._hf_deepspeed_config_weak_ref() is zero3


@pytest.mark.extras
def test_a_model_that_accelerate_prepared_scores_in_float32():
    from accelerate import Accelerator
    from accelerate.state import AcceleratorState

    AcceleratorState._reset_state(True)
    model = transformers.AutoModel.from_pretrained(TINY / "mpnet")
    model = Accelerator(mixed_precision="bf16", cpu=True).prepare(model)
    AcceleratorState._reset_state(True)
    assert_same(tiny("mpnet", model=model).score(CANDS, REFS), tiny("mpnet").score(CANDS, REFS))
    assert "_original_forward" in vars(model)


@pytest.mark.parametrize("message", ["Invalid buffer size: 9 GB", "CUBLAS_STATUS_ALLOC_FAILED"])
def test_out_of_memory_drops_the_cache_first_and_shrinks_only_that_call(monkeypatch, message):
    scorer, sizes, real = tiny(), [], Encoder._as_batch
    expected = tiny().score(CANDS, REFS)
    batching.drop_cached_vectors()
    scorer.score("a", "b")

    def run(self, sequences, *arguments):
        sizes.append(len(sequences))
        if len(sizes) <= 2:
            raise RuntimeError(message)
        return real(self, sequences, *arguments)

    monkeypatch.setattr(Encoder, "_as_batch", run)
    assert_same(scorer.score(CANDS, REFS), expected)
    assert sizes[:3] == [6, 6, 3]
    scorer.score([f"{text}." for text in CANDS], [f"{text}." for text in REFS])
    assert sizes[-1] == 6


def test_an_interrupt_during_the_work_leaves_the_users_state_as_it_was():
    def state():
        flags = torch.is_grad_enabled(), torch.is_autocast_enabled("cpu")
        return *flags, torch.get_default_dtype(), torch.get_float32_matmul_precision()

    precision = default(torch.set_float32_matmul_precision, "high", "highest")
    with (
        precision,
        default(torch.set_default_dtype, torch.float64, torch.float32),
        torch.autocast("cpu"),
    ):
        before = state()
        with pytest.raises(KeyboardInterrupt), inference_context():  # noqa: PT012
            inside = state()
            raise KeyboardInterrupt
        assert state() == before
        assert inside == (False, False, torch.float32, "highest")
