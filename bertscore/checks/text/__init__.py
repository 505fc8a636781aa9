"""Sentences, words, numbers and records, as the checks read them."""

from bertscore.checks import require_extra

require_extra()
