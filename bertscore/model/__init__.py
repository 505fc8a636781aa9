"""From text to vectors or logits. Nothing here knows a metric."""
