"""Readers and writers for users' files. Nothing here imports torch."""
