"""A DICOM file's one frame of pixels, in any transfer syntax."""

import struct
from typing import Any, cast

import imagecodecs
import numpy as np
from pydicom import Dataset, uid
from pydicom.dataelem import RawDataElement
from pydicom.encaps import generate_frames
from pydicom.pixels.utils import get_expected_length

from mammoview.arrays import Array
from mammoview.errors import ImageError

_END_OF_IMAGE = b"\xff\xd9"
_JPEG_2000_SIZE_MARKER = b"\xff\x4f\xff\x51"
_LOSSY = (uid.JPEGExtended12Bit, uid.JPEGLSNearLossless, uid.JPEG2000, uid.HTJ2K)
_WRONG_SIZE = "The file is damaged: its pixels are not the size that its header states."


def available_codecs() -> dict[str, bool]:
    parts = {
        "RLE": imagecodecs.DICOMRLE,
        "JPEG": imagecodecs.JPEG8,
        "lossless JPEG": imagecodecs.LJPEG,
        "JPEG-LS": imagecodecs.JPEGLS,
        "JPEG 2000": imagecodecs.JPEG2K,
        "HTJ2K": imagecodecs.JPEG2K,
        "PNG": imagecodecs.PNG,
    }
    return {name: bool(cast(Any, part).available) for name, part in parts.items()}


def read_frame(dataset: Dataset, data: memoryview) -> Array:
    """`data` is the file that `dataset` was read from. The result may be a view of it."""
    if dataset.SamplesPerPixel not in (1, 3) or dataset.BitsAllocated not in (8, 16, 32):
        raise ImageError("The file is damaged: its header describes no usable kind of pixel.")
    is_compressed = dataset.file_meta.TransferSyntaxUID.is_encapsulated
    pixels = _decompressed(dataset) if is_compressed else _uncompressed(dataset, data)
    if pixels.shape[:2] != (dataset.Rows, dataset.Columns):
        raise ImageError(_WRONG_SIZE)
    return _significant_bits(pixels, dataset)


def _uncompressed(dataset: Dataset, data: memoryview) -> Array:
    syntax, expected = dataset.file_meta.TransferSyntaxUID, get_expected_length(dataset)
    element = cast(RawDataElement, dataset.get_item("PixelData", keep_deferred=True))
    # With too many bytes the rows would be sheared, which pydicom only warns of.
    if not expected <= element.length <= expected + 1:
        raise ImageError(_WRONG_SIZE)
    if syntax.is_deflated or not syntax.is_little_endian or dataset.SamplesPerPixel > 1:
        dataset.pixel_array_options(correct_unused_bits=False)
        return dataset.pixel_array.astype(dataset.pixel_array.dtype.newbyteorder("="), copy=False)
    if element.value_tell + expected > len(data):
        raise ImageError("The file is incomplete: its pixels are cut short.")
    sample, shape = f"<u{dataset.BitsAllocated // 8}", (dataset.Rows, dataset.Columns)
    return np.ndarray(shape, sample, data, element.value_tell)


def _decompressed(dataset: Dataset) -> Array:
    """imagecodecs releases the interpreter lock, unlike pydicom's usual decoders."""
    syntax = dataset.file_meta.TransferSyntaxUID
    frame = next(generate_frames(dataset.PixelData, number_of_frames=1))
    shape = (dataset.Rows, dataset.Columns)
    if syntax == uid.RLELossless:
        sample = np.dtype(f"<u{dataset.BitsAllocated // 8}")
        planes = np.frombuffer(imagecodecs.dicomrle_decode(frame, sample), sample)
        return cast(Array, planes.reshape(dataset.SamplesPerPixel, *shape)[0])
    decode: Any
    if syntax in uid.JPEG2000TransferSyntaxes:
        # Also for HTJ2K: htj2k_decode swallows a broken block's error and returns half a picture.
        decode, claimed = imagecodecs.jpeg2k_decode, _jpeg_2000_shape(frame)
    elif syntax in uid.JPEGLSTransferSyntaxes:
        decode, claimed = imagecodecs.jpegls_decode, _jpeg_shape(frame)
    elif syntax in uid.JPEGTransferSyntaxes:
        decode, claimed = imagecodecs.jpeg_decode, _jpeg_shape(frame)
    else:
        raise ImageError(f"MammoView cannot decode {syntax.name}.")
    if claimed != (*shape, dataset.SamplesPerPixel):  # before the codec sets memory aside
        raise ImageError(_WRONG_SIZE)
    if _END_OF_IMAGE not in frame[-16:]:  # a codec may fill a short stream with black
        raise ImageError("The file is incomplete: its compressed pixels are cut short.")
    return cast(Array, decode(frame))


def _jpeg_2000_shape(frame: bytes) -> tuple[int, int, int]:
    """ITU-T T.800 A.5.1."""
    start = frame.index(_JPEG_2000_SIZE_MARKER)
    right, bottom, left, top, components = struct.unpack_from(">8x4I16xH", frame, start)
    return bottom - top, right - left, components


def _jpeg_shape(frame: bytes) -> tuple[int, int, int]:
    """From the frame header: ITU-T T.81 B.2.2, and T.87 C.2.2 for JPEG-LS."""
    position = 2
    while True:
        marker, length = struct.unpack_from(">xBH", frame, position)
        if marker in (0xC0, 0xC1, 0xC2, 0xC3, 0xF7):
            return struct.unpack_from(">5xHHB", frame, position)
        position += 1 if marker == 0xFF else 2 + length


def _significant_bits(pixels: Array, dataset: Dataset) -> Array:
    """Drop the bits above the high bit and extend the sign (PS3.5 8.1.1)."""
    bits, is_signed = dataset.BitsStored, dataset.PixelRepresentation == 1
    typed = pixels.view(f"{'i' if is_signed else 'u'}{pixels.itemsize}")
    unused = pixels.itemsize * 8 - bits
    if unused <= 0 or not (is_signed or typed.max() >> bits):
        return typed
    if dataset.get("HighBit", bits - 1) != bits - 1:
        raise ImageError("The file is damaged: its header contradicts itself on the bits in use.")
    if dataset.file_meta.TransferSyntaxUID in _LOSSY and not is_signed:
        # An overshoot would wrap round from white to black.
        return np.asarray(np.minimum(typed, 2**bits - 1))
    return np.asarray((typed << unused) >> unused)
