"""Bundles, preprocessing, scores and maps.

`card`, `preprocessing` and `result` do not import torch, so a window can show stored results
without loading it.
"""
