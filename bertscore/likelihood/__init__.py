"""Fluency without a reference: log-likelihood, and pseudo-log-likelihood (Salazar et al. 2020)."""
