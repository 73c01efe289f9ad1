"""Errors whose text is a plain sentence for the user."""


class MammoViewError(Exception):
    """Something that the user can understand and usually remedy."""


class ImageError(MammoViewError):
    """An image cannot be read or used."""


class NotAMammogramError(ImageError):
    """A sound file that is something else, such as a mask or a report."""


class TableError(MammoViewError):
    """A table cannot be read."""


class HeaderError(TableError):
    """A table lacks a column that it needs."""


class FatalError(MammoViewError):
    """No further exam can be scored."""


class BundleError(FatalError):
    """A bundle is missing, damaged or does not fit its card."""


class StoreError(MammoViewError):
    """The database cannot be read or written."""


def explain(error: BaseException) -> str:
    """One line for the user about any error."""
    if isinstance(error, MammoViewError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return f"Unexpected {type(error).__name__}: {' '.join(str(error).split())}"
