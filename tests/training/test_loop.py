import pytest
import torch

from mammoview.scoring.device import PLAIN_CPU
from mammoview.training import loop
from mammoview.training.recipe import Schedule


def trained(folder, killed_at=None):
    torch.manual_seed(0)
    model, calls = torch.nn.Sequential(torch.nn.Dropout(0.01), torch.nn.Linear(2, 1)), []

    def batch_loss(random):
        if len(calls) == killed_at:
            raise KeyboardInterrupt
        calls.append(None)
        points = torch.tensor(random.normal(size=(16, 2)), dtype=torch.float32)
        return (model(points)[:, 0] - points @ torch.tensor([2.0, -1.0])).square().mean()

    schedule = Schedule(steps=120, batch=16, learning_rate=0.1, weight_decay=0)
    loop.fit(
        model,
        batch_loss,
        schedule,
        loop.Stage("", folder, "", PLAIN_CPU, folder.with_suffix(".log")).then("Test"),
    )
    return model[1].weight[0].tolist(), len(calls)


def test_a_resumed_run_equals_an_unbroken_one(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", -1)
    unbroken, _ = trained(tmp_path / "a")
    assert unbroken == pytest.approx([2, -1], abs=0.1)
    with pytest.raises(KeyboardInterrupt):
        trained(tmp_path / "b", killed_at=50)
    assert trained(tmp_path / "b") == (unbroken, 70)
