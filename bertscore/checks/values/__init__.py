"""Compare an answer with a gold answer by value, under every plausible reading of both."""

from bertscore.checks import require_extra

require_extra()
