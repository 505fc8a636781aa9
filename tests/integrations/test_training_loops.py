import math

import pytest
import torch
import transformers
from samples import CANDS, REFS, TINY, quiet

from bertscore.integrations.training import compute_metrics, reward

pytestmark = [pytest.mark.extras, quiet]


def test_a_seq2seq_trainer_reports_the_scores_of_what_it_generates(scorer, tmp_path):
    torch.manual_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(TINY / "bart")
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(
        TINY / "bart", tie_word_embeddings=False
    )
    data = [dict(tokenizer(c, text_target=r)) for c, r in zip(CANDS, REFS, strict=True)]
    trainer = transformers.Seq2SeqTrainer(
        model,
        transformers.Seq2SeqTrainingArguments(
            tmp_path,
            max_steps=1,
            per_device_eval_batch_size=2,
            predict_with_generate=True,
            generation_max_length=8,
            report_to=[],
            use_cpu=True,
            save_strategy="no",
        ),
        data_collator=transformers.DataCollatorForSeq2Seq(tokenizer),
        train_dataset=data,
        compute_metrics=compute_metrics(tokenizer, scorer),
    )
    trainer.train()
    predictions, labels, metrics = trainer.predict(data)
    assert (labels == -100).any()
    texts = [tokenizer.decode(ids[ids >= 0], skip_special_tokens=True) for ids in predictions]
    assert (
        0
        < metrics["test_bertscore_f1"]
        == pytest.approx(scorer.score(texts, REFS).f1.mean().item())
    )


@pytest.mark.parametrize("chat", [False, True])
def test_a_grpo_step_learns_from_the_reward(scorer, tmp_path, chat):
    import datasets
    import trl

    torch.manual_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(TINY / "roberta")
    tokenizer.chat_template = "{% for m in messages %}{{ m['content'] }}</s>{% endfor %}"
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
    config = transformers.LlamaConfig(vocab_size=len(tokenizer), num_attention_heads=2, **sizes)
    transformers.LlamaForCausalLM(config).save_pretrained(tmp_path / "policy")
    prompts = [[{"role": "user", "content": text}] if chat else text for text in CANDS]
    trainer = trl.GRPOTrainer(
        str(tmp_path / "policy"),
        reward_funcs=reward(scorer),
        args=trl.GRPOConfig(
            str(tmp_path),
            max_steps=1,
            per_device_train_batch_size=4,
            num_generations=4,
            max_completion_length=6,
            logging_steps=1,
            report_to=[],
            use_cpu=True,
            bf16=False,
            save_strategy="no",
        ),
        train_dataset=datasets.Dataset.from_dict({"prompt": prompts, "reference": REFS}),
        processing_class=tokenizer,
    )
    trainer.train()
    log = trainer.state.log_history[0]
    assert 0 < log["rewards/bertscore_f1/mean"] < 1
    assert 0 < log["grad_norm"] < math.inf


def test_a_column_of_a_dataset_is_scored_as_a_list(scorer):
    import datasets

    data = datasets.Dataset.from_dict({"c": CANDS, "r": REFS})
    assert torch.equal(scorer.score(data["c"], data["r"]).f1, scorer.score(CANDS, REFS).f1)
