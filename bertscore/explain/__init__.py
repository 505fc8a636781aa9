"""Views of why one pair got its score."""
