"""Attention rollout (Abnar and Zuidema, 2020) through the local and the global blocks."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from mammoview.arrays import Floats


def rollout(local: Sequence[Tensor], joint: Sequence[Tensor], views: int) -> Floats:
    """How much the class tokens draw on each patch of each view, where 1 is an even share.

    `local` holds a (views, tokens, tokens) matrix for each local block, and `joint` a matrix over
    all the views' tokens for each global block.
    """
    tokens = local[0].shape[-1] if local else joint[0].shape[-1] // views
    share = torch.zeros(views, 1, tokens, device=[*local, *joint][0].device)
    share[:, :, 0] = 1
    # Only the class tokens' rows are needed, so a vector goes backwards instead of a matrix.
    for attention in reversed([*local, *joint]):
        share = share.reshape(len(attention), 1, -1)
        share = (share + share @ attention) / 2  # half takes the residual path
    patches = share.reshape(views, tokens)[:, 1:]
    side = math.isqrt(tokens - 1)
    return np.asarray((patches / patches.mean()).reshape(views, side, side).cpu(), dtype=np.float32)


def between_views(joint: Sequence[Tensor], views: int) -> Floats | None:
    """Where the global blocks attend from each patch, averaged over blocks and heads.

    The axes are (view, row, column) attended from, then (view, row, column) attended to. 1 is an
    even share of the attention that goes to the other views; a patch's own view holds 0.
    """
    if views < 2 or not joint:
        return None
    tokens = joint[0].shape[-1] // views
    mean = torch.cat(list(joint)).mean(0).reshape(views, tokens, views, tokens)[:, 1:, :, 1:]
    others = mean * (1 - torch.eye(views, device=mean.device))[:, None, :, None]
    shares = others / others.sum((2, 3), keepdim=True) * (views - 1) * (tokens - 1)
    grid = (views, *[math.isqrt(tokens - 1)] * 2)
    return np.asarray(shares.reshape(grid + grid).cpu(), dtype=np.float32)
