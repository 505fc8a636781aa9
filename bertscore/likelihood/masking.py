"""The masked copies of a text: one for each token that is scored."""

from collections.abc import Iterator
from typing import NamedTuple

from bertscore.errors import InputError
from bertscore.model.ragged import Ids
from bertscore.model.tokenizing.tokenizer import Tokenizer
from bertscore.model.tokenizing.tokens import Tokens
from bertscore.model.tokenizing.windows import windows
from bertscore.prose.rewriting import Span

MASKINGS = ("original", "within_word_l2r")


class Copy(NamedTuple):
    """Only a recipe: a long text's copies would be large if all were made at once."""

    ids: Ids  # the unmasked text, or one window of it
    position: int  # of the scored token, in `ids`
    end: int  # of the masked span
    span: Span  # of the scored token, in the user's string

    def masked(self, mask_id: int) -> Ids:
        ids = self.ids.copy()
        ids[self.position : self.end] = mask_id
        return ids


def copies(tokens: Tokens, tokenizer: Tokenizer, masking: str) -> Iterator[Copy]:
    within_word = masking == "within_word_l2r"
    if tokens.blank:
        return
    if within_word and not tokens.words:
        raise InputError(
            f"masking={masking!r} needs word boundaries, which {tokenizer.spec.class_name} "
            "does not report. Use masking='original'."
        )
    skipped = {*tokenizer.unweighted, tokenizer.spec.ids["pad"]}
    index = 0
    for window in windows(tokens.ids, tokenizer):
        last = len(window.ids) - len(tokenizer.suffix)
        for position in range(len(window.ids))[window.keep]:
            if (span := tokens.spans[index]) is not None and tokens.ids[index] not in skipped:
                size = 1
                while (
                    within_word
                    and position + size < last
                    and tokens.words[index + size] == tokens.words[index]
                ):
                    size += 1
                yield Copy(window.ids, position=position, end=position + size, span=span)
            index += 1
