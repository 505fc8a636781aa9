"""The paper, in `bertscore.py`, with its parts and its variants."""
