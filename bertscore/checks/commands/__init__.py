"""The commands `answers` and `support`."""
