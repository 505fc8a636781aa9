"""Verdicts on what a language model wrote: is it right, and does the source support it?"""
