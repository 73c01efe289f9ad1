"""Hanging protocols: files that list the steps of a read."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from mammoview.errors import MammoViewError
from mammoview.exams.model import Slot
from mammoview.locations import RESOURCES, data_folder
from mammoview.settings_files import Strict, read_toml, validated

DEFAULT_PROTOCOL = "screening"
PRIOR = "PRIOR "
SizeName = Literal["same", "true", "actual", "walk"]


def _place(text: object) -> str:
    name = " ".join(str(text).upper().split())
    if name.removeprefix(PRIOR) not in Slot.__members__:
        raise ValueError(f"{text!r} is not one of {', '.join(Slot)}, with or without 'prior'")
    return name


_Row = Annotated[
    tuple[Annotated[str, BeforeValidator(_place)], ...], Field(min_length=1, max_length=4)
]


class StepRule(Strict):
    title: str = Field(default="", max_length=40)
    rows: tuple[_Row, ...] = Field(default=(), max_length=4)
    portrait_rows: tuple[_Row, ...] = Field(default=(), max_length=4)
    """Used instead where the images' area is taller than wide."""
    size: Annotated[SizeName, BeforeValidator(lambda name: str(name).lower())] = "same"
    extras: bool = False
    """Stands for a step for each image that no other step shows."""

    @model_validator(mode="after")
    def _shows_something(self) -> Self:
        if self.extras == bool(self.rows):
            raise ValueError("a step has either rows or extras = true")
        if any(len(set(map(len, rows))) > 1 for rows in (self.rows, self.portrait_rows)):
            raise ValueError("a step's rows must be equally long")
        return self


class HangingProtocol(Strict):
    title: str = Field(min_length=1, max_length=60)
    steps: tuple[StepRule, ...] = Field(min_length=1, max_length=100)


def own_protocols_folder() -> Path:
    return data_folder() / "hanging"


def protocol_files() -> dict[str, Path]:
    """By name. The user's file takes the place of a shipped one with the same name."""
    folders = (RESOURCES / "hanging", own_protocols_folder())
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.toml"))}


def read_protocol(name_or_path: str, beside: Path = Path()) -> HangingProtocol:
    known = protocol_files()
    path = known.get(name_or_path, beside / name_or_path)
    if not path.is_file():
        raise MammoViewError(
            f"The hanging protocol {name_or_path} is neither a file nor one of {', '.join(known)}."
        )
    return validated(HangingProtocol, path.name, {"title": path.stem} | read_toml(path))


def shipped_protocol() -> HangingProtocol:
    return read_protocol(str(RESOURCES / "hanging" / f"{DEFAULT_PROTOCOL}.toml"))
