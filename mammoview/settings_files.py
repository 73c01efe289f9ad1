"""TOML files that users edit: recipes, hanging protocols and study protocols."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from mammoview.errors import MammoViewError, explain

_MAX_BYTES = 2**20


class Strict(BaseModel):
    """Immutable, and a misspelt field is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


Settings = TypeVar("Settings", bound=Strict)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise MammoViewError(f"{path.name} is over 1 MB, too large for a settings file.")
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise MammoViewError(explain(error)) from error
    except (ValueError, RecursionError) as error:
        raise MammoViewError(f"{path.name} cannot be read as TOML ({error}).") from error


def validated(model: type[Settings], name: str, content: dict[str, Any]) -> Settings:
    try:
        return model.model_validate(content)
    except ValidationError as error:
        raise MammoViewError(f"{name} is not valid ({list_problems(error)}).") from error


def list_problems(error: ValidationError) -> str:
    return "; ".join(
        f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}".lstrip(": ").replace(
            "Value error, ", ""
        )
        for problem in error.errors()[:3]
    )
