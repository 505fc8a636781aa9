"""Answers that have a value: what each kind looks like, and when two are equal."""
