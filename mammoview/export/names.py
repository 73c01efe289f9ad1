"""File names from exam ids, which may hold any text."""

from pathvalidate import sanitize_filename

_LONGEST_NAME = 120


class FileNames:
    """Gives each id a harmless name of its own, even where the file system ignores case."""

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def take(self, exam_id: str) -> str:
        text = exam_id.encode(errors="replace").decode()
        stem = sanitize_filename(text, "_", max_len=_LONGEST_NAME).strip(". ") or "_"
        name = stem
        while name.casefold() in self._uses:
            self._uses[stem.casefold()] += 1
            name = f"{stem}-{self._uses[stem.casefold()]}"
        self._uses[name.casefold()] = 1
        return name
