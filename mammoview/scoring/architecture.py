"""The networks that a card or a recipe can name."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from mammoview.exams.model import Slot
from mammoview.settings_files import Strict

Role = Literal["transformer", "multipatch"]
"""Any multi-view network can take the first role, and any patch-based one the second."""


class TransformerArchitecture(Strict):
    role: ClassVar[Role] = "transformer"
    network: Literal["transformer"]
    backbone: Literal["deit_tiny_patch16_224", "deit_small_patch16_224"]
    local_blocks: int = Field(ge=0, le=12)
    only_view: Literal["CC", "MLO"] | None = None

    @property
    def title(self) -> str:
        return f"{self.only_view} transformer" if self.only_view else "Transformer"

    def takes(self, slot: Slot) -> bool:
        return self.only_view in (None, slot[1:])


class ResNetArchitecture(Strict):
    role: ClassVar[Role] = "transformer"
    title: ClassVar[str] = "ResNets"
    network: Literal["resnet"]
    backbone: Literal["resnet18"]
    fusion: Literal["concatenation", "view-wise"]

    def takes(self, slot: Slot) -> bool:
        return True


class MultiPatchArchitecture(Strict):
    role: ClassVar[Role] = "multipatch"
    title: ClassVar[str] = "DenseNet"
    network: Literal["multipatch"]
    backbone: Literal["densenet121"]
    patch_sizes_mm: tuple[Annotated[float, Field(gt=0, le=200)], ...] = Field(
        min_length=1, max_length=3
    )
    hidden: int = Field(ge=1, le=4096)
    pooling: Literal["mean", "max", "lesions"]
    coarsening: tuple[Annotated[float, Field(ge=1, le=4)], ...] = ()
    """For multi-resolution: each branch's pixel size as a multiple of the bundle's."""
    pyramid: bool = False

    @property
    def branch_coarsening(self) -> tuple[float, ...]:
        return self.coarsening or (1.0,) * len(self.patch_sizes_mm)

    @property
    def part_titles(self) -> tuple[str, ...]:
        """A name for each feature map that the head joins."""
        if self.pyramid:
            return ("fine level", "middle level", "coarse level")
        return tuple(f"{size:g} mm patches" for size in self.patch_sizes_mm)

    @model_validator(mode="after")
    def _branches_agree(self) -> Self:
        if len(self.branch_coarsening) != len(self.patch_sizes_mm):
            raise ValueError("coarsening needs one number for each patch size")
        if self.pyramid and len(self.patch_sizes_mm) > 1:
            raise ValueError("a pyramid has one patch size")
        return self


MultiViewArchitecture = TransformerArchitecture | ResNetArchitecture
Architecture = Annotated[
    MultiViewArchitecture | MultiPatchArchitecture, Field(discriminator="network")
]
