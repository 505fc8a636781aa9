"""The caller's torch state moves no score, and is left as it was."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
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
from bertscore.model.fast import PackedNetwork
from bertscore.model.inference import inference_context
from bertscore.model.loading import checkpoints, direct, hub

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


@pytest.mark.parametrize(
    ("flag", "usual"),
    [
        ("allow_fp16_accumulation", False),
        ("allow_fp16_reduced_precision_reduction", True),
        ("allow_bf16_reduced_precision_reduction", True),
    ],
)
def test_half_precision_sums_as_usual_inside_and_as_the_caller_chose_afterwards(flag, usual):
    matmul = torch.backends.cuda.matmul
    if not hasattr(matmul, flag):
        pytest.skip("This torch has no such flag.")
    setattr(matmul, flag, not usual)
    try:
        with inference_context():
            assert getattr(matmul, flag) == usual
            assert not torch.backends.cuda.cudnn_sdp_enabled()
            assert torch.backends.cuda.flash_sdp_enabled()
        assert getattr(matmul, flag) != usual
    finally:
        setattr(matmul, flag, usual)


def test_weights_that_do_not_fit_the_device_give_one_clear_error(monkeypatch):
    moves = []

    def move(self, device):
        moves.append(device)
        raise torch.OutOfMemoryError("CUDA out of memory")

    batching.drop_cached_vectors()
    monkeypatch.setattr(PackedNetwork, "to", move)
    with pytest.raises(MemoryError, match=r"model's weights on cpu.*smaller model"):
        tiny().score(CANDS * 40, REFS * 40)
    assert len(moves) == 1


@pytest.mark.parametrize("is_reading", [False, True])
def test_the_cache_gives_way_if_the_memory_runs_out_while_it_copies(is_reading, monkeypatch):
    scorer, failures, select = tiny(), [], torch.Tensor.index_select
    expected = scorer.score(CANDS, REFS)
    if not is_reading:
        scorer.metric.embedder.cache.clear()

    def copy(*arguments):
        if sys._getframe(1).f_globals["__name__"].endswith("vector_cache") and not failures:
            failures.append(1)
            raise torch.OutOfMemoryError("CUDA out of memory")
        return select(*arguments)

    monkeypatch.setattr(torch.Tensor, "index_select", copy)
    assert_same(scorer.score(CANDS, REFS), expected)
    assert failures
    assert scorer.metric.embedder.cache.used == 0


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(("owner", "step"), [(checkpoints, "_weights"), (Encoder, "_build")])
def test_a_child_that_is_forked_while_a_thread_loads_a_model_scores(owner, step, monkeypatch):
    expected, real, parent = tiny().score(CANDS, REFS), getattr(owner, step), os.getpid()
    is_loading, may_finish = threading.Event(), threading.Event()

    def slow(*arguments):
        if os.getpid() == parent:
            is_loading.set()
            may_finish.wait(60)
        return real(*arguments)

    def job():
        torch.set_num_threads(1 if os.getpid() != parent else torch.get_num_threads())
        assert_same(bertscore.score(CANDS, REFS, TINY / "roberta", 2), expected)

    bertscore.clear_cache()
    monkeypatch.setattr(owner, step, slow)
    (thread := threading.Thread(target=job)).start()
    assert is_loading.wait(60)
    (child := multiprocessing.get_context("fork").Process(target=job)).start()
    child.join(30)
    may_finish.set()
    thread.join()
    child.kill()
    assert child.exitcode == 0


@pytest.mark.parametrize("is_swallowed", [False, True])
def test_ctrl_c_while_a_model_loads_stays_a_keyboard_interrupt(is_swallowed, monkeypatch):
    read = hub.weight_files

    def as_compiled_code_may(folder):
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            if not is_swallowed:
                raise ValueError("could not determine the shape of the object") from None
        return read(folder)

    monkeypatch.setattr(hub, "weight_files", as_compiled_code_may)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            tiny()
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)


def test_windows_gets_one_mapping_of_the_weights(monkeypatch):
    names = [direct.WORD_EMBEDDINGS, *(f"encoder.layer.{n}.output.bias" for n in range(24))]
    assert len(direct._mapping_groups(names)) > 1 or sys.platform == "win32"
    monkeypatch.setattr(sys, "platform", "win32")
    assert direct._mapping_groups(names) == [names]
