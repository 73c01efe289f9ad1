"""The windows of a reader study: for its designer, its coordinator and its readers."""
