"""Resampling, intervals and tests, over segments and their subsets."""
