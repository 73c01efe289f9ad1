"""From a reader study's reads and plan to its results, wherever the reads were collected."""
