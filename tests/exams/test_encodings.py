"""The same anatomy in every encoding, and what damage does to each."""

import struct
import zlib
from functools import partial

import imagecodecs
import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.encaps import encapsulate

from mammoview import open_exams
from mammoview.errors import ImageError
from mammoview.exams.model import Slot
from mammoview.exams.pixels import load_image
from tests.helpers import load, only_exam, only_image, shown
from tests.phantoms import breast, dataset, save, write_dicom

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ENCODERS = {
    uid.JPEGBaseline8Bit: lambda pixels: imagecodecs.jpeg8_encode(pixels, 98),
    uid.JPEGExtended12Bit: partial(imagecodecs.jpeg8_encode, level=98, bitspersample=12),
    uid.JPEGLossless: partial(
        imagecodecs.jpeg8_encode, lossless=True, predictor=4, bitspersample=12
    ),
    uid.JPEGLosslessSV1: partial(imagecodecs.jpeg8_encode, lossless=True, bitspersample=12),
    uid.JPEGLSLossless: imagecodecs.jpegls_encode,
    uid.JPEGLSNearLossless: partial(imagecodecs.jpegls_encode, level=2),
    uid.JPEG2000Lossless: partial(imagecodecs.jpeg2k_encode, level=0, codecformat="j2k"),
    uid.JPEG2000: partial(imagecodecs.jpeg2k_encode, level=85, codecformat="jp2"),
    uid.HTJ2KLossless: partial(imagecodecs.htj2k_encode, reversible=True),
}
LOSSY = (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit, uid.JPEGLSNearLossless, uid.JPEG2000)
NATIVE = (
    uid.ImplicitVRLittleEndian,
    uid.ExplicitVRLittleEndian,
    uid.DeflatedExplicitVRLittleEndian,
    uid.ExplicitVRBigEndian,
    uid.RLELossless,
)
SYNTAXES = pytest.mark.parametrize("syntax", [*NATIVE, *ENCODERS], ids=lambda each: each.keyword)


def encoded(path, syntax, pixels=None, keep=1.0, **attributes):
    pixels = breast() if pixels is None else pixels
    if syntax == uid.JPEGBaseline8Bit:
        pixels = np.rint(pixels / 4095 * 255).astype(np.uint8)
        attributes |= {"BitsAllocated": 8, "BitsStored": 8, "HighBit": 7}
    is_big_endian = syntax == uid.ExplicitVRBigEndian
    made = dataset("LCC", pixels.byteswap() if is_big_endian else pixels, **attributes)
    if syntax == uid.RLELossless:
        made.compress(syntax, encoding_plugin="pydicom")
    elif syntax in ENCODERS:
        frame = ENCODERS[syntax](pixels)
        made.PixelData = encapsulate([frame[: int(len(frame) * keep)]], fragments_per_frame=2)
        made["PixelData"].VR = "OB"
    made.file_meta.TransferSyntaxUID = syntax
    return save(made, path)


@SYNTAXES
def test_every_encoding_gives_the_same_picture(tmp_path, syntax):
    difference = np.abs(shown(load(encoded(tmp_path / "IM1", syntax))) - breast() / 4095 * 255)
    is_lossy = syntax in LOSSY
    assert difference.max() <= (5 if is_lossy else 0.5)


@pytest.mark.parametrize(
    "syntax", [*NATIVE, uid.JPEG2000Lossless, uid.HTJ2KLossless], ids=lambda each: each.keyword
)
def test_signed_pixels(tmp_path, syntax):
    pixels, signed = breast().astype(np.int16) - 2048, {"PixelRepresentation": 1}
    path = encoded(tmp_path / "IM1", syntax, pixels, **signed, RescaleIntercept=2048)
    assert np.abs(shown(load(path)) - breast() / 4095 * 255).max() <= 0.5


def test_real_anatomy_scores_alike_in_any_encoding(tmp_path, demo_exams, scorer):
    source = demo_exams[1].images[Slot.LMLO].stored[::3, ::3] >> 4
    usual = {"ImagerPixelSpacing": [0.15, 0.15], "PatientOrientation": "A\\R"}
    negative = usual | {"PhotometricInterpretation": "MONOCHROME1"}
    files = [
        encoded(tmp_path / "a", uid.ExplicitVRLittleEndian, source, **usual),
        encoded(tmp_path / "b", uid.JPEGBaseline8Bit, source, **usual),
        encoded(tmp_path / "c", uid.JPEGLSNearLossless, 4095 - source, **negative),
        encoded(
            tmp_path / "d",
            uid.HTJ2KLossless,
            source.T.copy(),
            **usual | {"PatientOrientation": "R\\A"},
        ),
    ]
    scores = [scorer.scores(scorer.run({Slot.LCC: load(path)})).score for path in files]
    assert np.ptp(scores) <= 0.03


@pytest.mark.parametrize(
    ("character_set", "name"),
    [
        ("ISO_IR 100", "Müller^Zoë"),
        ("ISO_IR 144", "Иванова^Анна"),
        ("ISO_IR 192", "Nguyễn^Thị"),
        ("GB18030", "王^小东"),
        (["", "ISO 2022 IR 87"], "山田^花子"),
    ],
)
def test_character_sets(tmp_path, character_set, name):
    path = write_dicom(tmp_path / "IM1", SpecificCharacterSet=character_set, PatientName=name)
    assert only_exam(path).patient_name == name.replace("^", " ")


@pytest.mark.parametrize("syntax", ENCODERS, ids=lambda each: each.keyword)
def test_a_short_stream_in_a_whole_file_is_an_error(tmp_path, syntax):
    with pytest.raises(ImageError, match="incomplete"):
        load(encoded(tmp_path / "IM1", syntax, keep=0.7))


def pictures(path):
    """What the file would put on screen: one picture, or none and a reason."""
    index = open_exams(path)
    assert len(index.exams) + len(index.skipped) == 1
    try:
        return [load_image(exam.images[0]) for exam in index.exams]
    except ImageError:
        return []


@SYNTAXES
def test_truncation_and_mutation_give_the_right_pixels_or_a_reason(tmp_path, syntax):
    """A changed byte in the pixels, or in a value such as the side, is a valid other file."""
    path, random = (
        encoded(tmp_path / "IM1", syntax, breast()[::3, ::3].copy()),
        np.random.default_rng(0),
    )
    whole, (good,) = path.read_bytes(), pictures(path)
    for length in [*random.integers(len(whole) - 16, size=8), *random.integers(800, size=4)]:
        path.write_bytes(whole[:length])
        assert pictures(path) == []
    pixels_at = max(whole.find(b"\xe0\x7f\x10\x00"), whole.find(b"\x7f\xe0\x00\x10"))
    for place in [
        *random.integers(max(pixels_at, 400), size=25),
        *random.integers(len(whole), size=10),
    ]:
        path.write_bytes(
            whole[:place] + bytes([whole[place] ^ random.integers(1, 256)]) + whole[place + 1 :]
        )
        for image in pictures(path):
            assert sorted(image.stored.shape) == sorted(good.stored.shape)
            if place < pixels_at:
                assert np.array_equal(np.sort(image.stored, None), np.sort(good.stored, None))


def test_a_broken_htj2k_block_is_an_error_and_not_half_a_picture(tmp_path):
    path = encoded(tmp_path / "IM1", uid.HTJ2KLossless)
    whole = path.read_bytes()
    path.write_bytes(whole[:-3000] + b"\xfe" * 2980 + whole[-20:])
    with pytest.raises(ImageError):
        load(path)


@pytest.mark.parametrize("change", [{"Rows": 479}, {"Columns": 359}, {"BitsStored": 8}])
@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.JPEGLSLossless])
def test_a_header_that_does_not_fit_the_pixels_is_an_error(tmp_path, syntax, change):
    with pytest.raises(ImageError, match="damaged"):
        load(encoded(tmp_path / "IM1", syntax, **change))


def test_an_absurd_size_in_the_header_is_refused_when_listing(tmp_path):
    (file,) = open_exams(write_dicom(tmp_path / "IM1", Rows=60000, Columns=60000)).skipped
    assert "60000 x 60000" in file.reason


@pytest.mark.parametrize(
    ("syntax", "layout", "order"),
    [
        (uid.JPEG2000Lossless, ">II", -1),
        (uid.JPEGLSLossless, ">HH", 1),
        (uid.JPEGLosslessSV1, ">HH", 1),
    ],
)
def test_an_absurd_size_in_the_stream_never_reaches_a_codec(
    tmp_path, monkeypatch, syntax, layout, order
):
    path = encoded(tmp_path / "IM1", syntax)
    size = struct.pack(layout, *breast().shape[::order])
    path.write_bytes(path.read_bytes().replace(size, struct.pack(layout, 65000, 65000), 1))
    for codec in ("jpeg2k_decode", "jpegls_decode", "jpeg_decode"):
        monkeypatch.setattr(imagecodecs, codec, None)
    with pytest.raises(ImageError, match="not the size"):
        load(path)


def test_a_small_file_that_unpacks_without_bound_is_refused(tmp_path):
    path = encoded(tmp_path / "IM1", uid.DeflatedExplicitVRLittleEndian)
    start = 144 + pydicom.dcmread(path).file_meta.FileMetaInformationGroupLength
    deflater = zlib.compressobj(1, wbits=-15)
    megabyte = deflater.compress(bytes(2**20)) + deflater.flush(zlib.Z_FULL_FLUSH)
    path.write_bytes(path.read_bytes()[:start] + megabyte * 300)
    assert "unpacks to over" in open_exams(path).skipped[0].reason


def test_a_file_that_was_replaced_after_listing_is_not_shown(tmp_path):
    image = only_image(write_dicom(tmp_path / "IM1"))
    write_dicom(tmp_path / "IM1", PatientID="another patient")
    with pytest.raises(ImageError, match="has changed"):
        load_image(image)
