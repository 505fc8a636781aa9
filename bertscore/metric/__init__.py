"""The paper, in `bertscore.py`, its variants, and the loop over chunks, in `scoring.py`."""
