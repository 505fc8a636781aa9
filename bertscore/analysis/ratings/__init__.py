"""What ratings and corpora tell about a metric: its agreement, its best layer, its baseline."""
