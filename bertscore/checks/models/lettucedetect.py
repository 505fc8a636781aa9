"""The input format of LettuceDetect's English checkpoints: RAGTruth's prompts (Niu et al. 2024)."""

import numpy as np

from bertscore.checks.models.encoding import InputIds
from bertscore.checks.models.passes import Pass
from bertscore.model.ragged import Ids
from bertscore.model.tokenizing.tokenizer import Tokenizer

_WITH_QUESTION = (
    "Briefly answer the following question:\n{question}\nBear in mind that your response should be "
    "strictly based on the following {count} passages:\n{passages}\nIn case the passages do not "
    'contain the necessary information to answer the question, please reply with: "Unable to '
    'answer based on given passages."\noutput:'
)
_WITHOUT_QUESTION = "Summarize the following text:\n{passages}\noutput:"
_SLACK = 8  # tokens, since a text can tokenize differently within the prompt


def overhead(tokenizer: Tokenizer) -> int:
    """The number of tokens that the prompt itself takes."""
    return len(_prompt_ids("?", [""], tokenizer)) + _SLACK


def with_prompt(model_pass: Pass, tokenizer: Tokenizer, room: int) -> InputIds:
    """The passages come in the user's order. If their labels do not fit, they become one."""
    source, text = model_pass.source, model_pass.ids.text
    by_passage: dict[int, list[str]] = {}
    for span in (source.token_spans[number] for number in model_pass.source_chunk):
        by_passage.setdefault(source.passages[span.sentence], []).append(source.text_of(span))
    passages = [" ".join(by_passage[number]) for number in sorted(by_passage)]
    asked = model_pass.question
    question = asked.text[asked.spans[-len(model_pass.question_ids)][0] :] if asked.spans else ""
    ids = _prompt_ids(question, passages, tokenizer)
    if len(ids) + len(text) > room:
        ids = _prompt_ids(question, [" ".join(passages)], tokenizer)
    return InputIds(question=ids[:0], source=ids[: room - len(text)], text=text)


def _prompt_ids(question: str, passages: list[str], tokenizer: Tokenizer) -> Ids:
    listed = "\n".join(f"passage {number}: {text}" for number, text in enumerate(passages, 1))
    template = _WITH_QUESTION if question else _WITHOUT_QUESTION
    prompt = template.format(question=question, count=len(passages), passages=listed)
    (tokens,) = tokenizer([prompt], truncate=False)
    ids: Ids = tokens.ids[~np.isin(tokens.ids, tokenizer.special_ids)]
    return ids
