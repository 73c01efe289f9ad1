"""What the DICOM and picture decoders share: limits, and one form for stored values."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from mammoview.arrays import Array, Words
from mammoview.errors import ImageError, explain

MAX_PIXELS = 80_000_000
MAX_FILE_BYTES = 1024 * 2**20
_FINGERPRINT_SAMPLE_BYTES = 32 * 1024


@contextmanager
def reporting_damage() -> Iterator[None]:
    """Parsers and codecs raise almost anything on a damaged file; make it an ImageError."""
    try:
        yield
    except ImageError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise ImageError(explain(error)) from error
        detail = " ".join(str(error).split())[:200] or type(error).__name__
        raise ImageError(f"The file is damaged or incomplete ({detail}).") from error


def check_size(rows: int, columns: int) -> None:
    if not 0 < rows * columns <= MAX_PIXELS:
        raise ImageError(
            f"The image claims {columns} x {rows} pixels; "
            f"MammoView reads up to {MAX_PIXELS // 10**6} megapixels."
        )


def check_file_size(path: Path) -> None:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ImageError(f"The file is over {MAX_FILE_BYTES >> 20} MB, too large for one view.")


def as_words(pixels: Array) -> tuple[Words, int, int]:
    """Unsigned 16-bit grey pixels, what to add to get the originals back, and their highest."""
    if pixels.ndim == 3:  # grey stored as RGB, perhaps with alpha
        pixels = pixels[..., 1 if pixels.shape[2] >= 3 else 0]
    if pixels.dtype.kind not in "iu":
        raise ImageError("The pixels are not whole numbers. Save the image with 8 or 16 bits.")
    low, high = int(pixels.min()), int(pixels.max())
    offset = min(low, 0)
    if high - offset >= 2**16:
        raise ImageError("The pixels have more than 16 bits. Save the image with 8 or 16 bits.")
    if low == high:
        raise ImageError("The image is blank: every pixel has the same value.")
    shifted = pixels.astype(np.int32) - offset if offset else pixels
    return np.ascontiguousarray(shifted, dtype=np.uint16), offset, high - offset


def stamp_of(path: Path) -> tuple[int, int]:
    """See `Image.stamp`."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def sampled_fingerprint(path: Path) -> str:
    """A hash of the file's size, start, middle and end, which is quick for any size."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for start in (0, size // 2, max(0, size - _FINGERPRINT_SAMPLE_BYTES)):
            file.seek(start)
            digest.update(file.read(_FINGERPRINT_SAMPLE_BYTES))
    return digest.hexdigest()
