"""Bundles, preprocessing, scores and maps.

`architecture`, `card`, `models`, `preprocessing`, `result` and `wording` do not import torch, so a
window can show stored results without loading it.
"""
