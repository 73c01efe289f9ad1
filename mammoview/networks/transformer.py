"""The multi-view transformer of Chen et al. (2022), Diagnostics 12(7):1549."""

from typing import cast

import timm
import torch
from timm.layers.attention import Attention
from timm.models.vision_transformer import Block, VisionTransformer
from torch import Tensor

from mammoview.networks.multiview import MultiViewNetwork


class MultiViewTransformer(MultiViewNetwork):
    """A DeiT whose first blocks see one view each and whose other blocks see all views at once.

    Patch embedding, class token and positions are shared, so any number of views works, in any
    order. Tokens have the shape (cases, views, 1 + patches, width), with the class token first.
    """

    def __init__(self, backbone: str, local_blocks: int, pretrained: bool = False) -> None:
        super().__init__()
        model = timm.create_model(
            backbone, pretrained=pretrained, in_chans=1, num_classes=1, dynamic_img_size=True
        )
        self.deit = cast(VisionTransformer, model)
        self.local_blocks = local_blocks

    def forward_local(self, views: Tensor, attention: list[Tensor] | None = None) -> Tensor:
        """From (cases, views, rows, columns) pixels to tokens.

        Each block appends its attention, averaged over heads, to `attention` if that is given.
        """
        with torch.autocast(views.device.type, enabled=False):  # 8 bits would lose faint contrast
            patches = self.deit.patch_embed(views.flatten(0, 1).unsqueeze(1))
        tokens = self.deit._pos_embed(patches)
        tokens = _run(self._blocks[: self.local_blocks], tokens, attention)
        return tokens.reshape(*views.shape[:2], *tokens.shape[1:])

    def forward_global(self, tokens: Tensor, attention: list[Tensor] | None = None) -> Tensor:
        joined = _run(self._blocks[self.local_blocks :], tokens.flatten(1, 2), attention)
        return cast(Tensor, self.deit.norm(joined)).reshape(tokens.shape)

    def forward_features(self, views: Tensor) -> Tensor:
        return self.forward_global(self.forward_local(views))

    def forward_head(self, tokens: Tensor) -> Tensor:
        """Each case's logit of malignancy, from the mean of its views' class tokens."""
        return cast(Tensor, self.deit.head(tokens[:, :, 0].mean(1))).squeeze(1)

    def forward(self, views: Tensor, slots: Tensor | None = None) -> Tensor:
        return self.forward_head(self.forward_features(views))

    @property
    def _blocks(self) -> list[Block]:
        return cast(list[Block], list(self.deit.blocks))


def _run(blocks: list[Block], tokens: Tensor, attention: list[Tensor] | None) -> Tensor:
    for block in blocks:
        if attention is not None:
            attention.append(_attention(block, tokens))
        tokens = block(tokens)
    return tokens


def _attention(block: Block, tokens: Tensor) -> Tensor:
    # The block's fused kernel never builds this matrix.
    layer = cast(Attention, block.attn)
    heads = layer.qkv(block.norm1(tokens)).unflatten(-1, (3, layer.num_heads, -1))
    query, key, _ = heads.permute(2, 0, 3, 1, 4)
    return torch.softmax((query * layer.scale) @ key.mT, -1, dtype=torch.float32).mean(1)
