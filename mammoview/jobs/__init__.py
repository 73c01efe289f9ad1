"""Running work: the background worker, stored results and batches."""
