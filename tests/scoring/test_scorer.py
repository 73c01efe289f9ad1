from dataclasses import astuple, replace

import numpy as np
import pytest
import torch

from mammoview.errors import ImageError
from mammoview.exams.geometry import transform_points
from mammoview.exams.model import Slot
from mammoview.exams.pixels import load_image
from mammoview.scoring import device
from mammoview.scoring.result import result_key
from mammoview.scoring.scorer import Scorer
from tests.helpers import load, only_exam
from tests.phantoms import breast, write_dicom, write_exam


def test_a_breasts_score_ignores_the_other_breast(scorer, demo_exams):
    images = demo_exams[1].images
    whole = scorer.scores(scorer.run(images))
    left = scorer.scores(scorer.run({slot: images[slot] for slot in (Slot.LCC, Slot.LMLO)}))
    assert left.right is None
    assert left.left == pytest.approx(whole.left, abs=0.005)
    assert whole.score == max(whole.left, whole.right)
    assert whole.multipatch >= left.multipatch


def test_the_same_anatomy_scores_alike_however_it_is_stored(scorer, demo_exams, tmp_path):
    pixels = demo_exams[1].images["LCC"].stored[::3, ::3] >> 4
    spacing = {"ImagerPixelSpacing": [0.15, 0.15]}
    stored_otherwise = {"PhotometricInterpretation": "MONOCHROME1", "PatientOrientation": "L\\P"}
    turned = 4095 - pixels[::-1, ::-1].T
    plain, other = (
        scorer.run({Slot.LCC: load(path)})
        for path in (
            write_dicom(tmp_path / "a", "LCC", pixels, **spacing),
            write_dicom(tmp_path / "b", "LCC", turned, **spacing, **stored_otherwise),
        )
    )
    assert astuple(scorer.scores(other)) == pytest.approx(astuple(scorer.scores(plain)), abs=0.01)
    cell = np.array([2.5, 7.5])
    for key, heatmap in plain.maps.items():
        x, y = transform_points(heatmap.to_file, cell)
        mirrored = (pixels.shape[0] - y, pixels.shape[1] - x)
        assert transform_points(other.maps[key].to_file, cell) == pytest.approx(mirrored)


def test_an_absurd_spacing_is_refused(scorer, tmp_path):
    image = load(write_dicom(tmp_path / "image", ImagerPixelSpacing=[4, 4]))
    with pytest.raises(ImageError, match="pixel spacing"):
        scorer.run({Slot.LCC: image})


@pytest.mark.parametrize(
    "error", [torch.OutOfMemoryError("CUDA"), RuntimeError("MPS backend out of memory")]
)
def test_a_full_gpu_hands_over_to_the_cpu(models, scorer, tmp_path, error):
    class FullGpu(device.Device):
        def place(self, network):
            raise error

    images = {Slot.LCC: load(write_dicom(tmp_path / "image"))}
    outcome = Scorer(models, FullGpu("cuda", torch.float16, "GPU")).run(images)
    assert "CPU" in outcome.device
    assert "GPU ran out of memory" in outcome.device
    assert scorer.scores(outcome).score == pytest.approx(
        scorer.scores(scorer.run(images)).score, abs=0.03
    )


@pytest.mark.parametrize(
    ("cuda", "mps", "bfloat16", "expected"),
    [
        (True, True, True, "Card (CUDA), float16"),
        (False, True, True, "Apple GPU (MPS), float32"),
        (False, False, True, "CPU, bfloat16"),
        (False, False, False, "CPU, float32"),
    ],
)
def test_the_order_of_devices(monkeypatch, cuda, mps, bfloat16, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Card")
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: bfloat16)
    monkeypatch.setattr(torch.cpu, "_is_amx_tile_supported", lambda: False)
    assert str(device.best_device()) == expected


def test_the_key_follows_all_that_decides_a_result(models, tmp_path):
    def key(exam, models=models):
        digests = {slot: load_image(image).digest for slot, image in exam.slots.items()}
        return result_key(exam, digests, models)

    folder = write_exam(tmp_path / "exam", slots=["LCC"], ImagerPixelSpacing=None)
    exam = only_exam(folder)
    rescaled = replace(models.transformer, card=models.transformer.card.changed(map_full_scale=1))
    keys = [
        key(exam),
        key(exam.with_spacing(0.3)),
        key(replace(exam, images=(replace(exam.images[0], view="MLO"),))),
        key(exam, replace(models, transformer=rescaled)),
    ]
    assert key(only_exam(folder.rename(tmp_path / "moved"))) == keys[0]
    same_ids = {"SOPInstanceUID": exam.images[0].fingerprint, "ImagerPixelSpacing": None}
    keys.append(key(only_exam(write_dicom(folder / "LCC.dcm", pixels=breast(seed=9), **same_ids))))
    assert len(set(keys)) == len(keys)
