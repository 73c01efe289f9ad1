"""The one training loop, which resumes from its checkpoint after a kill."""

import hashlib
import json
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from tqdm import tqdm

from mammoview.errors import MammoViewError
from mammoview.files import replacing
from mammoview.scoring.device import Device
from mammoview.training.recipe import Schedule

_CHECKPOINT_SECONDS = 120
_LOG_EVERY_STEPS = 50
_WARM_UP_SHARE = 0.05
_AVERAGED_SHARE = 0.1


@dataclass(frozen=True)
class Stage:
    """One part of a run."""

    title: str
    checkpoints: Path
    digest: str
    """Of the data and of every setting so far, so that a changed run never resumes a stale one."""
    device: Device
    log: Path

    def then(self, title: str, *settings: object) -> "Stage":
        digest = hashlib.sha256(repr((self.digest, settings)).encode()).hexdigest()[:16]
        return replace(self, title=title, digest=digest)

    def record(self, **figures: float) -> None:
        line = {"time": datetime.now(UTC).isoformat(timespec="seconds"), "stage": self.title}
        with self.log.open("a", encoding="utf-8") as file:
            print(json.dumps(line | figures), file=file)

    @property
    def seed(self) -> int:
        return int(self.digest[:8], 16)

    @property
    def checkpoint(self) -> Path:
        return self.checkpoints / f"{self.digest}.safetensors"


def fit(
    model: nn.Module,
    batch_loss: Callable[[np.random.Generator], Tensor],
    schedule: Schedule,
    stage: Stage,
) -> None:
    """Train `model` in place and leave it with its averaged weights, ready to evaluate.

    The caller sets which parts are in training mode. A step's randomness depends only on the stage
    and the step's number, so a resumed run equals an unbroken one (in float16, once the loss scale
    has settled again).
    """
    stage.device.place(model)
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    groups: list[dict[str, object]] = [
        {"params": [each for each in trained if each.ndim > 1]},
        {"params": [each for each in trained if each.ndim <= 1], "weight_decay": 0.0},
    ]
    optimiser = (
        torch.optim.AdamW(groups, weight_decay=schedule.weight_decay)
        if schedule.optimiser == "adamw"
        else torch.optim.SGD(groups, momentum=0.9, weight_decay=schedule.weight_decay)
    )
    decay = max(0.0, 1 - 1 / (_AVERAGED_SHARE * schedule.steps))
    average = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(decay), use_buffers=True)
    scaler = torch.amp.GradScaler(
        stage.device.kind, enabled=stage.device.precision == torch.float16
    )
    both = nn.ModuleDict({"model": model, "average": average})
    if stage.checkpoint.exists():
        _restore(stage.checkpoint, both, optimiser)
    done, saved_at, recent_loss = int(average.n_averaged), time.monotonic(), math.nan
    steps = tqdm(
        range(done, schedule.steps), stage.title, schedule.steps, initial=done, mininterval=5
    )
    for step in steps:
        torch.manual_seed(stage.seed + step)
        for group in optimiser.param_groups:
            group["lr"] = schedule.learning_rate * _rate_factor((step + 0.5) / schedule.steps)
        with stage.device.autocast():
            loss = batch_loss(np.random.default_rng([stage.seed, step]))
        if not math.isfinite(value := loss.item()):
            raise MammoViewError(f"{stage.title} diverged. Lower the recipe's learning_rate.")
        optimiser.zero_grad()
        scaler.scale(loss).backward()
        scaler.unscale_(optimiser)
        nn.utils.clip_grad_norm_(trained, 2.0)
        scaler.step(optimiser)
        scaler.update()
        average.update_parameters(model)
        recent_loss = value if step == done else 0.98 * recent_loss + 0.02 * value
        steps.set_postfix(loss=f"{recent_loss:.3f}", refresh=False)
        if (step + 1) % _LOG_EVERY_STEPS == 0 or step + 1 == schedule.steps:
            stage.record(step=step + 1, loss=round(recent_loss, 4))
        if step + 1 == schedule.steps or time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
            _save(stage.checkpoint, both, optimiser)
            saved_at = time.monotonic()
    model.load_state_dict(average.module.state_dict())
    model.eval()


def malignancy_loss(logits: Tensor, malignant: Sequence[bool]) -> Tensor:
    """Cross-entropy with softened labels, because few cases soon make a network overconfident."""
    targets = torch.tensor(malignant, device=logits.device) * 0.9 + 0.05
    return nn.functional.binary_cross_entropy_with_logits(logits, targets)


def _rate_factor(progress: float) -> float:
    return min(1.0, progress / _WARM_UP_SHARE) * (1 + math.cos(math.pi * progress)) / 2


def _save(path: Path, modules: nn.Module, optimiser: torch.optim.Optimizer) -> None:
    tensors = modules.state_dict()
    for index, state in optimiser.state_dict()["state"].items():
        tensors |= {f"optimiser.{index}.{name}": value for name, value in state.items()}
    with replacing(path) as scratch:
        save_file({name: value.contiguous() for name, value in tensors.items()}, scratch)


def _restore(path: Path, modules: nn.Module, optimiser: torch.optim.Optimizer) -> None:
    tensors = load_file(path)
    state: dict[int, dict[str, Tensor]] = {}
    for key in [key for key in tensors if key.startswith("optimiser.")]:
        _, index, name = key.split(".")
        state.setdefault(int(index), {})[name] = tensors.pop(key)
    modules.load_state_dict(tensors)
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
