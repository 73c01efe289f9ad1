"""The pair of bundles that score together, and the user's library of bundles."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import TypeAdapter, ValidationError

from mammoview.errors import BundleError
from mammoview.files import replacing
from mammoview.locations import SHIPPED_WEIGHTS, data_folder
from mammoview.scoring.architecture import Role
from mammoview.scoring.card import CARD_NAME, Bundle, Combination, Name

ROLES: tuple[Role, Role] = ("transformer", "multipatch")
_CHOICES = TypeAdapter(dict[Role, Name])


@dataclass(frozen=True)
class Models:
    transformer: Bundle
    multipatch: Bundle

    def __post_init__(self) -> None:
        for role, bundle in zip(ROLES, self.bundles, strict=True):
            if bundle.card.role != role:
                raise BundleError(f"{bundle.folder} is a {bundle.card.role} bundle, not a {role}.")

    @classmethod
    def open(cls, transformer: Path | None = None, multipatch: Path | None = None) -> Self:
        """The bundles in these folders; by default the active ones."""
        folders = zip(ROLES, (transformer, multipatch), strict=True)
        return cls(*(Bundle.open(folder or _active_folder(role)) for role, folder in folders))

    @property
    def bundles(self) -> tuple[Bundle, Bundle]:
        return self.transformer, self.multipatch

    @property
    def ids(self) -> tuple[str, str]:
        return self.transformer.card.id, self.multipatch.card.id

    @property
    def combination(self) -> Combination:
        fitted = self.multipatch.card.combination
        if fitted and fitted.transformer_id == self.transformer.card.id:
            return fitted
        return Combination()

    def make_active(self) -> None:
        """Use this pair by default from now on."""
        added = [each for each in self.bundles if each.folder.parent != SHIPPED_WEIGHTS]
        for each in added:
            if each.folder.parent != _library_folder():
                raise BundleError(f"{each.card.id} has not been added to the library.")
        with replacing(_choices_file()) as scratch:
            scratch.write_bytes(
                _CHOICES.dump_json({each.card.role: each.folder.name for each in added})
            )


def library() -> tuple[list[Bundle], list[str]]:
    """The shipped and the added bundles, and what is wrong with any that cannot be read."""
    bundles, problems = [], []
    added = sorted(_library_folder().glob(f"*/{CARD_NAME}"))
    for folder in [*(SHIPPED_WEIGHTS / role for role in ROLES), *(card.parent for card in added)]:
        try:
            bundles.append(Bundle.open(folder))
        except BundleError as error:
            problems.append(str(error))
    return bundles, problems


def add_to_library(folder: Path) -> Bundle:
    """Copy a bundle into the data folder, once its weights have been seen to load. Slow."""
    from mammoview.scoring.weights import load_network  # loads torch

    source = Bundle.open(folder)
    load_network(source)
    copy = Bundle(_library_folder() / source.card.id, source.card)
    for name in source.card.weights:
        with replacing(copy.folder / name) as scratch:
            shutil.copyfile(folder / name, scratch)
    copy.write_card()
    return copy


def _library_folder() -> Path:
    return data_folder() / "bundles"


def _choices_file() -> Path:
    return data_folder() / "active-bundles.json"


def _active_folder(role: Role) -> Path:
    path = _choices_file()
    remedy = f"Delete {path} to return to the shipped bundles."
    try:
        chosen = _CHOICES.validate_json(path.read_bytes()).get(role) if path.exists() else None
    except ValidationError as error:
        raise BundleError(f"The choice of bundles is damaged. {remedy}") from error
    if chosen and not (_library_folder() / chosen / CARD_NAME).is_file():
        raise BundleError(f"The active bundle {chosen} is gone. {remedy}")
    return _library_folder() / chosen if chosen else SHIPPED_WEIGHTS / role
