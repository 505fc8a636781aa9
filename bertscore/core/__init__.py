"""The way of the data: inputs, tokens, vectors, weights, matching, rescaling."""
