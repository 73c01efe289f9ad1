"""Datasets, patches, the training loop and evaluation."""
