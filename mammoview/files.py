"""Writing files without losing what was there."""

import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def check_writable(target: Path) -> None:
    """Raise OSError now, not after hours of work, if `target` cannot be written."""
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, "This is a folder, not a file", str(target))
    target.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=target.parent).close()
    if target.is_file():
        target.open("ab").close()  # a spreadsheet on Windows locks the file that it shows


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `target` only if the block succeeds."""
    if target.exists() and not target.is_file():  # such as /dev/stdout, which must stay
        yield target
        return
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{os.getpid()}.{target.name}")
    try:
        yield scratch
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_bytes(target: Path, data: bytes) -> None:
    with replacing(target) as scratch:
        scratch.write_bytes(data)
