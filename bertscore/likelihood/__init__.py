"""Pseudo-log-likelihood (Salazar et al. 2020): fluency without a reference."""
