"""What the multi-view networks share."""

from abc import ABC, abstractmethod

from torch import Tensor, nn

SLOTS = 4
"""Slots are numbered RCC, LCC, RMLO, LMLO."""


class MultiViewNetwork(nn.Module, ABC):
    @abstractmethod
    def forward(self, views: Tensor, slots: Tensor | None = None) -> Tensor:
        """Each case's logit of malignancy.

        `views` is (cases, views, rows, columns). `slots` is (cases, views), by default in order.
        """
