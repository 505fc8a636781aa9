"""Sentences, words, numbers and records, as the checks read them."""
