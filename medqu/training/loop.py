"""The training loop."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from random import Random

import torch
from accelerate import Accelerator

from medqu.device import choose_device, has_fast_bf16
from medqu.models.checkpoint import build_model, save_model
from medqu.models.config import ModelConfig
from medqu.models.download import pinned
from medqu.progress import console, progress_bar
from medqu.training import run_folder
from medqu.training.batches import Batch, epoch_batches, updates_per_epoch
from medqu.training.dataset import read_dataset
from medqu.training.objective import loss_terms
from medqu.training.recipe import Recipe
from medqu.training.selection import score_dev
from storage.errors import InputError

_TERMS = ("nll", "bce", "penalty")


def train(recipe: Recipe, folder: Path) -> None:
    """Train into `folder`, which then holds the best model on dev. A stopped run goes on."""
    if run_folder.check_folder(folder, recipe):
        console.print(f"{folder} already holds this recipe's finished run.")
    else:
        Run(recipe, folder).finish()


def learning_rate(step: int, steps: int, peak: float, warmup: float) -> float:
    """A linear rise, then a linear fall towards zero; `step` counts from 0."""
    rising = max(1, round(warmup * steps))
    return peak * min((step + 1) / rising, (steps - step) / (steps - rising + 1))


class Run:
    """A recipe's model, data and optimizer, at the point that its folder records."""

    def __init__(self, recipe: Recipe, folder: Path) -> None:
        self.recipe, self.folder, settings = recipe, folder, recipe.training
        device = choose_device()
        self.bf16 = settings.precision == "bf16" or (
            settings.precision == "auto" and has_fast_bf16(device)
        )
        self.accelerator = Accelerator(cpu=device == "cpu")
        torch.manual_seed(settings.seed)
        self.model, self.tokenizer = build_model(recipe.model, settings.dropout)
        self.model.to(self.accelerator.device)
        self.data = read_dataset(recipe.data, self.tokenizer, settings.seed)
        self.dev = self.data.dev.augmented(recipe.data, Random(settings.seed), recipe.model.rqe)
        self.steps = settings.epochs * updates_per_epoch(self.data.train, recipe)
        self.trained = [weight for weight in self.model.parameters() if weight.requires_grad]
        self.optimizer = torch.optim.AdamW(
            self.trained, betas=settings.betas, weight_decay=settings.weight_decay, fused=True
        )
        data_hash = hashlib.sha256(repr(self.data).encode()).hexdigest()
        self.state = run_folder.resume_state(folder, data_hash, self.model, self.optimizer)

    def finish(self) -> None:
        """Make the updates that are left."""
        settings, state = self.recipe.training, self.state
        per_epoch = self.steps // settings.epochs
        self.accelerator.wait_for_everyone()
        if state.step == 0:
            for sizes in self.data.sizes:
                self._record(sizes)
            self._save()
        with progress_bar() as bar:
            task = bar.add_task("Training", total=self.steps, completed=state.step)
            for epoch in range(state.step // per_epoch + 1, settings.epochs + 1):
                batches = epoch_batches(self.data.train, self.recipe, self.tokenizer, epoch)
                for batch in batches[state.step % per_epoch :]:
                    self._update(batch)
                    bar.advance(task)
                    if state.step % settings.save_every == 0 and state.step % per_epoch:
                        self._save()
                if epoch >= min(settings.select_from_epoch, settings.epochs):
                    self._select(epoch)
                self._save()
        if self.accelerator.is_main_process:
            (self.folder / run_folder.STATE_FILE).unlink()
        self.accelerator.end_training()

    def _autocast(self) -> torch.autocast:
        return torch.autocast(self.accelerator.device.type, torch.bfloat16, enabled=self.bf16)

    def _update(self, batch: Batch) -> None:
        settings, step = self.recipe.training, self.state.step
        rank, processes = self.accelerator.process_index, self.accelerator.num_processes
        # Dropout is seeded for each update, so resuming needs no generator state.
        torch.manual_seed(Random(f"{settings.seed}/{step}/{rank}").getrandbits(63))
        self.model.train()
        totals = {name: torch.zeros((), device=self.accelerator.device) for name in _TERMS}
        terms = loss_terms(self.model, batch, self.recipe, rank, processes)
        while True:
            with self._autocast():
                term = next(terms, None)
            if term is None:
                break
            name, weight, value = term
            self.accelerator.backward(weight * value)
            totals[name] += value.detach()
        if processes > 1:
            self._sum_gradients()
        norm = torch.nn.utils.clip_grad_norm_(self.trained, settings.clip_norm)
        if not norm.isfinite():
            raise InputError(f"The loss diverged at update {step + 1}; lower the learning_rate.")
        rate = learning_rate(step, self.steps, settings.learning_rate, settings.warmup)
        self.optimizer.param_groups[0]["lr"] = rate
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.state.step += 1
        losses = {name: round(float(self.accelerator.reduce(totals[name])), 5) for name in _TERMS}
        self.state.log.append({"step": self.state.step, **losses})

    def _sum_gradients(self) -> None:
        """Processes make different numbers of passes, so they meet once, after the last."""
        parts = [torch.zeros_like(w) if w.grad is None else w.grad for w in self.trained]
        total = self.accelerator.reduce(torch.cat([part.flatten() for part in parts]))
        for weight, part in zip(self.trained, total.split([p.numel() for p in parts]), strict=True):
            weight.grad = part.view_as(weight)

    def _select(self, epoch: int) -> None:
        if not self.accelerator.is_main_process:
            return
        self.model.eval()
        with torch.no_grad(), self._autocast():
            dev = score_dev(self.model, self.tokenizer, self.dev, self.recipe)
            distances = self.model.decoder_distances().tolist()
        kept = self.state.best_score is None or dev.score > self.state.best_score
        self._record(
            {"epoch": epoch, "kept": kept}
            | {f"dev_{name}": round(value, 2) for name, value in dev.measures.items()}
            | {"decoder_distances": [float(f"{distance:.3g}") for distance in distances]}
        )
        if kept:
            self.state.best_score = dev.score
            config = ModelConfig(
                model=pinned(self.recipe.model),
                decoding=self.recipe.decoding,
                calibration=dev.calibration,
            )
            dtype = getattr(torch, self.recipe.training.saved_dtype)
            save_model(self.model, config, self.folder, dtype)

    def _record(self, line: Mapping[str, object]) -> None:
        self.state.log.append(dict(line))
        if self.accelerator.is_main_process:
            console.print(", ".join(f"{key}: {value}" for key, value in line.items()))

    def _save(self) -> None:
        if self.accelerator.is_main_process:
            run_folder.start_folder(self.folder, self.recipe)
            run_folder.save_state(self.folder, self.state, self.model, self.optimizer)
