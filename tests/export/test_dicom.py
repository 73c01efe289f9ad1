"""The results, as dicom3tools, DCMTK and Orthanc read them."""

import itertools
import json
import socket
import subprocess
import time
from collections import defaultdict
from contextlib import suppress
from urllib.error import URLError
from urllib.request import ProxyHandler, build_opener

import cv2
import highdicom
import numpy as np
import pydicom
import pytest

from mammoview import open_exams
from mammoview.errors import MammoViewError
from mammoview.exams.demo import demo_folders
from mammoview.exams.geometry import scaling
from mammoview.exams.model import Slot
from mammoview.export.dicom.writing import write_results
from mammoview.hanging.overlay import FINDING_COLOUR
from mammoview.scoring.result import Finding, Heatmap, MapKind, Result, Scores
from tests.helpers import centre_of, only_exam, output_of, program, read_csv, run, shown
from tests.helpers import load as load_file
from tests.phantoms import MASS, breast, write_dicom, write_exam, write_picture

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
OPPOSITE = str.maketrans("APLRHF", "PARLFH")
SQUARE = np.array([(-12, -12), (12, -12), (12, 12), (-12, 12)])


def export(path, out, models, at=None):
    """With a made-up result, which has a finding and a warm map `at` that place of the file."""
    exam, findings, maps = only_exam(path), [], {}
    for slot, image in exam.slots.items():
        values = np.zeros((image.shape[0] // 4, image.shape[1] // 4), np.float32)
        if at is not None:
            findings.append(Finding(slot, 0.83, tuple(at), tuple(map(tuple, at + SQUARE))))
            x, y = np.rint(at / 4).astype(int)
            values[y - 2 : y + 2, x - 2 : x + 2] = models.multipatch.card.map_full_scale
        maps[slot, MapKind.GRADCAM] = Heatmap(values, scaling(4, 4))
    scores, images = Scores(0.7, 0.7, None, 0.6, 0.5), dict.fromkeys(exam.slots, 0.5)
    result = Result("key", scores, maps, tuple(findings), models.ids, "CPU", (), images)
    write_results(exam, result, models, out)
    return sorted(out.iterdir())


def check_valid(paths):
    assert paths
    for path in paths:
        assert "Error" not in output_of("dciodvfy", path)
        assert pydicom.dcmread(path).ContentQualification == "RESEARCH"


@pytest.mark.parametrize("turn", list(itertools.product([False, True], repeat=3)))
def test_findings_land_on_the_anatomy_however_the_source_is_stored(tmp_path, models, turn):
    pixels, across, down = breast("L"), "A", "R"
    if turn[0]:
        pixels, across = pixels[:, ::-1], across.translate(OPPOSITE)
    if turn[1]:
        pixels, down = pixels[::-1], down.translate(OPPOSITE)
    if turn[2]:
        pixels, across, down = pixels.T, down, across
    mass, is_negative = centre_of(pixels), sum(turn) % 2
    source = write_dicom(
        tmp_path / "in.dcm",
        "LCC",
        4095 - pixels if is_negative else pixels,
        PatientOrientation=[across, down],
        PhotometricInterpretation="MONOCHROME1" if is_negative else "MONOCHROME2",
    )
    capture, report, state = paths = export(source, tmp_path / "out", models, mass)
    check_valid(paths)

    (group,) = highdicom.sr.srread(report).content.get_planar_roi_measurement_groups()
    (graphic,) = pydicom.dcmread(state).GraphicAnnotationSequence[0].GraphicObjectSequence
    for outline in (group.roi.value, np.reshape(graphic.GraphicData, (-1, 2))):
        assert outline[:-1].mean(0) == pytest.approx(mass, abs=0.01)
    assert group.finding_sites[0].laterality.meaning == "Left"

    output_of("dcmp2pgm", "--pstate", state, source, tmp_path / "shown.pgm")
    rendered = cv2.imread(str(tmp_path / "shown.pgm"), cv2.IMREAD_GRAYSCALE)
    assert np.abs(rendered - shown(load_file(source))).max() <= 2

    picture = pydicom.dcmread(capture).pixel_array.astype(float)
    scale = len(picture) / len(breast())
    is_outline = (picture == FINDING_COLOUR).all(2)
    is_outline[: round((MASS[1] - 14) * scale)] = False  # the label
    for marked in (is_outline, picture[..., 0] - picture[..., 2] > 50):
        assert centre_of(marked.astype(float)) / scale == pytest.approx(np.add(MASS, 0.5), abs=3)


def test_all_three_are_written_when_nothing_was_found(tmp_path, models):
    odd = {
        "SpecificCharacterSet": "ISO_IR 100",
        "PatientName": "Müller^Zoë",
        "PatientSex": "female",
        "StudyDate": "2020.01.02",
        "ImagerPixelSpacing": [0.4, 0.3],
        "RescaleSlope": 2,
        "RescaleIntercept": 100,
    }
    source = write_exam(tmp_path / "in", slots=["LCC", "LMLO"], **odd)
    paths = export(source, tmp_path / "out", models)
    check_valid(paths)
    made = [pydicom.dcmread(path) for path in paths]
    assert [each.Modality for each in made] == ["OT", "OT", "SR", "PR", "PR"]
    assert {(str(e.PatientName), e.StudyInstanceUID, e.StudyDate) for e in made} == {
        ("Müller^Zoë", "1.2.3.0", "20200102")
    }
    assert len({each.SeriesInstanceUID for each in made}) == 3
    assert len({each.SOPInstanceUID for each in made}) == 5
    report = output_of("dsrdump", "+Pl", "+Pu", paths[2])
    sources = [pydicom.dcmread(path).SOPInstanceUID for path in source.iterdir()]
    for text in (
        *models.ids,
        *sources,
        "LCC: Findings: none",
        'Left breast suspicion score")="0.7"',
    ):
        assert text in report
    assert "Right breast" not in report
    assert "passed" in output_of("dcmpschk", paths[3]).lower()

    again = export(source / "LCC.dcm", tmp_path / "out", models)
    assert len(again) == 3, "an earlier run's files must go"
    index = open_exams(source, tmp_path / "out")
    assert [len(exam.images) for exam in index.exams] == [2], "a result is not a mammogram"


def table_from(first):
    item = pydicom.Dataset()
    item.add_new("LUTDescriptor", "SS", [4096, first, 16])
    item.add_new("LUTData", "OW", (np.linspace(0, 1, 4096) ** 2 * 65535).astype("<u2").tobytes())
    return [item]


RGB = {"SamplesPerPixel": 3, "PhotometricInterpretation": "RGB", "PlanarConfiguration": 0}
ODD_SOURCES = {
    "cyrillic": {"SpecificCharacterSet": "ISO_IR 144", "PatientName": "Щ" * 25 + "^" + "Ж" * 25},
    "japanese": {"SpecificCharacterSet": ["", "ISO 2022 IR 87"], "PatientName": "A^B=山田^花子"},
    "dates": {"PatientBirthDate": "00000101", "StudyDate": "20200230", "StudyTime": "1200-"},
    "synthetic": {
        "SOPClassUID": pydicom.uid.BreastTomosynthesisImageStorage,
        "ImageType": ["DERIVED", "PRIMARY", "TOMOSYNTHESIS", "GENERATED_2D"],
        "RescaleSlope": 2,
    },
    "signed table": {
        "pixels": breast().astype(np.int16) - 2048,
        "PixelRepresentation": 1,
        "VOILUTSequence": table_from(-2048),
    },
    "colour": {
        "pixels": np.dstack([(breast() >> 4).astype(np.uint8)] * 3),
        "SOPClassUID": pydicom.uid.SecondaryCaptureImageStorage,
        **RGB | {"BitsAllocated": 8, "BitsStored": 8, "HighBit": 7},
    },
}


@pytest.mark.parametrize("kind", ODD_SOURCES)
def test_odd_sources_give_valid_results(tmp_path, models, kind):
    source = write_dicom(tmp_path / "in.dcm", **ODD_SOURCES[kind])
    paths = export(source, tmp_path / "out", models, np.array(MASS))
    check_valid(paths)
    name = pydicom.dcmread(source).get("PatientName", "")
    assert [str(pydicom.dcmread(each).PatientName).strip("^") for each in paths] == [name] * 3


def test_images_that_share_a_uid_are_refused(tmp_path, models):
    with pytest.raises(MammoViewError, match="wrong image"):
        export(write_exam(tmp_path / "in", SOPInstanceUID="1.2.9"), tmp_path / "out", models)


def test_a_vendor_s_image_with_tables_and_windows(tmp_path, models, data):
    source = only_exam(data / "exams" / "ge-sigmoid").images[0].path
    check_valid(export(source, tmp_path, models, np.array([5.0, 900.0]) + 8))


def test_pictures_keep_their_scores_and_get_a_refusal(tmp_path, capsys):
    write_picture(tmp_path / "in" / "L_CC.png", breast())
    out, dicom = tmp_path / "scores.csv", tmp_path / "dicom"
    assert run("score", tmp_path / "in", "--out", out, "--dicom-out", dicom) == 1
    (row,) = read_csv(out)
    assert (row["status"], 0 < float(row["score"]) < 1) == ("ok", True)
    assert "LCC is not a DICOM file" in row["reason"]
    assert "1 without DICOM results" in capsys.readouterr().err
    assert not list(dicom.iterdir())


@pytest.fixture
def orthanc(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    store = str(tmp_path / "orthanc")
    settings = {"HttpPort": port, "StorageDirectory": store, "IndexDirectory": store}
    settings |= {"DicomServerEnabled": False, "RemoteAccessAllowed": False}
    (tmp_path / "orthanc.json").write_text(json.dumps(settings))

    def ask(path, body=None):
        with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/{path}", body) as reply:
            return json.load(reply)

    command = [program("Orthanc"), tmp_path / "orthanc.json"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(URLError):
                    ask("system")
                    break
                time.sleep(0.1)
            yield ask
        finally:
            server.terminate()


@pytest.mark.own_server
def test_an_archive_files_each_set_in_its_source_study(tmp_path, orthanc):
    demo, plain = demo_folders()[1], write_exam(tmp_path / "in", slots=["RCC", "LCC"])
    command = ("score", demo, plain, "--out", tmp_path / "s.csv", "--dicom-out")
    assert run(*command, tmp_path / "out") == run(*command, tmp_path / "again") == 0
    results = list((tmp_path / "out").glob("*/*.dcm"))
    check_valid(results)
    sources = [image.path for exam in open_exams(demo, plain).exams for image in exam.images]
    for path in (*sources, *results):
        assert orthanc("instances", path.read_bytes())["Status"] == "Success"
    for path in (tmp_path / "again").glob("*/*.dcm"):
        assert orthanc("instances", path.read_bytes())["Status"] == "AlreadyStored"

    studies = orthanc("studies")
    assert len(studies) == len(Slot) + 1
    for study in studies:
        series = defaultdict(list)
        for each in orthanc(f"studies/{study}/series"):
            series[each["MainDicomTags"]["Modality"]] += each["Instances"]
        assert set(series) == {"MG", "SR", "PR", "OT"}
        images = {
            orthanc(f"instances/{each}")["MainDicomTags"]["SOPInstanceUID"] for each in series["MG"]
        }
        for kind in ("SR", "PR", "OT"):
            tags = str([orthanc(f"instances/{each}/tags") for each in series[kind]])
            assert all(image in tags for image in images)
