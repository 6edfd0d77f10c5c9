"""The training loop."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from random import Random

import torch
from accelerate import Accelerator

from medqu.inference.device import find_device, has_fast_bf16
from medqu.models.adapters import round_frozen_layers
from medqu.models.baselines.recurrent import common_words
from medqu.models.checkpoint import load_weights, save_model
from medqu.models.config import ModelConfig, model_folder, read_config
from medqu.models.download import pinned
from medqu.models.multitask import MultiTaskBart
from medqu.models.network import Network
from medqu.models.protocols import FitsWithoutGradients
from medqu.models.systems import build_network, build_tokenizer
from medqu.progress import console, progress_bar
from medqu.training import run_folder
from medqu.training.batches import Batch, entailment_examples, epoch_batches, updates_per_epoch
from medqu.training.dataset import read_dataset
from medqu.training.objective import TERMS, loss_terms
from medqu.training.optimizers import build_optimizer, learning_rate
from medqu.training.recipe import Recipe
from medqu.training.selection import score_dev
from medqu.training.tensorboard_log import TensorBoardLog
from storage.errors import InputError


def train(recipe: Recipe, folder: Path) -> None:
    """Train into `folder`, which then holds the best model on dev. A stopped run resumes."""
    if run_folder.check_folder(folder, recipe):
        console.print(f"{folder} already holds this recipe's finished run.")
    else:
        Run(recipe, folder).finish()


class Run:
    """A recipe's model, data and optimizer, at the point that its folder records."""

    def __init__(self, recipe: Recipe, folder: Path) -> None:
        self.recipe, self.folder, settings = recipe, folder, recipe.training
        device, fallback = find_device()
        if fallback:
            console.print(fallback)
        self.bf16 = settings.precision == "bf16" or (
            settings.precision == "auto" and has_fast_bf16(device)
        )
        self.accelerator = Accelerator(cpu=device == "cpu")
        self.tokenizer = build_tokenizer(recipe.model)
        self.data = read_dataset(recipe.data, self.tokenizer, settings.seed)
        self.dev = self.data.dev.augmented(recipe.data, Random(settings.seed), recipe.model.entails)
        torch.manual_seed(settings.seed)
        self.model = self._starting_model()
        if settings.frozen_layers:
            if not isinstance(self.model, MultiTaskBart):
                raise InputError("frozen_layers is for a BART; leave it out.")
            self.model.freeze_encoder_layers(settings.frozen_layers)
        if self.bf16:
            round_frozen_layers(self.model)
            if device == "cpu" and isinstance(self.model, MultiTaskBart):
                self.model.use_eager_attention()
        self.model.to(self.accelerator.device)
        self.steps = settings.epochs * updates_per_epoch(self.data, recipe)
        self.trained = [weight for weight in self.model.parameters() if weight.requires_grad]
        self.optimizer = build_optimizer(self.trained, settings)
        self.state = run_folder.resume_state(folder, self.data.digest(), self.model, self.optimizer)

    def _starting_model(self) -> Network:
        """An untrained network, or the trained one that the recipe starts from."""
        architecture, settings = self.recipe.model, self.recipe.training
        if not settings.start_from:
            return build_network(architecture, settings.dropout, self._vocabulary(), self.tokenizer)
        start = model_folder(settings.start_from)
        saved, own = read_config(start), pinned(architecture)
        if different := [key for key, value in saved.model if value != getattr(own, key)]:
            raise InputError(
                f"{settings.start_from} has another {different[0]} than this recipe; "
                f"use the recipe that trained it."
            )
        model = build_network(architecture, settings.dropout, saved.vocabulary, self.tokenizer)
        load_weights(model, start)
        return model

    def _vocabulary(self) -> list[str]:
        if self.recipe.model.family != "lstm":
            return []
        pairs = [p for p in self.data.train.summaries or self.data.train.entailment if p.entails]
        return common_words(self.tokenizer.pair(pair.chq, pair.faq) for pair in pairs)

    def finish(self) -> None:
        """Make the updates that are left."""
        self.accelerator.wait_for_everyone()
        if not self.state.log:
            for sizes in self.data.sizes:
                self._record(sizes)
        with ExitStack() as stack:
            if self.accelerator.is_main_process:
                run_folder.start_folder(self.folder, self.recipe)
                self._tensorboard = TensorBoardLog(self.folder)
                stack.callback(self._tensorboard.close)
            self._save()
            if isinstance(self.model, FitsWithoutGradients):
                self._fit(self.model)
            else:
                self._train_epochs()
            self._write_log()
        if self.accelerator.is_main_process:
            (self.folder / run_folder.STATE_FILE).unlink()
        self.accelerator.end_training()

    def _train_epochs(self) -> None:
        settings, state = self.recipe.training, self.state
        per_epoch = self.steps // settings.epochs
        with progress_bar() as bar:
            task = bar.add_task("Training", total=self.steps, completed=state.step)
            for epoch in range(state.step // per_epoch + 1, settings.epochs + 1):
                batches = epoch_batches(self.data, self.recipe, self.tokenizer, epoch)
                for batch in batches[state.step % per_epoch :]:
                    self.update(batch)
                    bar.advance(task)
                    if state.step % settings.save_every == 0 and state.step % per_epoch:
                        self._save()
                if epoch >= min(settings.select_from_epoch, settings.epochs):
                    self._validate(epoch)
                # The state of a fully trained BART-large is 7 GB, too much to write each epoch.
                if state.step % settings.save_every == 0:
                    self._save()
                else:
                    self._write_log()

    def _fit(self, model: FitsWithoutGradients) -> None:
        """A system with no gradients learns from all its pairs at once."""
        pairs = self.data.train.augmented(self.recipe.data, Random(self.recipe.training.seed), True)
        examples = entailment_examples(pairs.entailment, self.tokenizer)
        model.fit([e.source for e in examples], [e.target for e in examples])
        self._validate(1)

    def _autocast(self) -> torch.autocast:
        return torch.autocast(self.accelerator.device.type, torch.bfloat16, enabled=self.bf16)

    def update(self, batch: Batch) -> None:
        """One step of the optimizer."""
        settings, step = self.recipe.training, self.state.step
        rank, processes = self.accelerator.process_index, self.accelerator.num_processes
        # Dropout is seeded for each update, so resuming needs no generator state.
        torch.manual_seed(Random(f"{settings.seed}/{step}/{rank}").getrandbits(63))
        self.model.train()
        totals = torch.zeros(len(TERMS), device=self.accelerator.device)
        terms = loss_terms(self.model, batch, self.recipe, rank, processes)
        while True:
            with self._autocast():
                term = next(terms, None)
            if term is None:
                break
            name, weight, value = term
            # Not accelerate's backward, which would apply the launcher's fp16 loss scaling and
            # gradient accumulation. The recipe alone decides those.
            (weight * value).backward()
            totals[TERMS.index(name)] += value.detach()
        if processes > 1:
            self._sum_gradients()
        norm = torch.nn.utils.clip_grad_norm_(self.trained, settings.clip_norm)
        if not norm.isfinite():
            raise InputError(f"The loss diverged at update {step + 1}; lower the learning_rate.")
        self.optimizer.param_groups[0]["lr"] = learning_rate(step, self.steps, settings)
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.state.step += 1
        losses = zip(TERMS, self.accelerator.reduce(totals).tolist(), strict=True)
        self.state.log.append({"step": step + 1} | {n: round(v, 5) for n, v in losses if v})

    def _sum_gradients(self) -> None:
        """Sum over the processes once, since they run different numbers of micro-batches.

        A weight that no process used keeps no gradient, so that the optimizer leaves it alone.
        """
        parts = [torch.zeros_like(w) if w.grad is None else w.grad for w in self.trained]
        used = parts[0].new_tensor([weight.grad is not None for weight in self.trained])
        total = self.accelerator.reduce(torch.cat([part.flatten() for part in (*parts, used)]))
        *sums, use_counts = total.split([part.numel() for part in (*parts, used)])
        for weight, gradient, count in zip(self.trained, sums, use_counts.tolist(), strict=True):
            weight.grad = gradient.view_as(weight) if count else None

    def _validate(self, epoch: int) -> None:
        """Score the model on dev, and save it if it is the best so far."""
        if not self.accelerator.is_main_process:
            return
        self.model.eval()
        with torch.no_grad(), self._autocast():
            dev = score_dev(
                self.model, self.tokenizer, self.dev, self.data.dev.entailment, self.recipe
            )
            kept = self.state.best_score is None or dev.score > self.state.best_score
            line: dict[str, object] = {"epoch": epoch, "kept": kept}
            line |= {f"dev_{name}": round(value, 2) for name, value in dev.measures.items()}
            if isinstance(self.model, MultiTaskBart) and self.model.two_decoders:
                distances = self.model.decoder_distances().tolist()
                line["decoder_distances"] = [float(f"{distance:.3g}") for distance in distances]
        self._record(line)
        if kept:
            self.state.best_score = dev.score
            config = ModelConfig(
                model=pinned(self.recipe.model),
                decoding=self.recipe.decoding,
                calibration=dev.calibration,
                vocabulary=[*self.model.vocabulary],
            )
            dtype = getattr(torch, self.recipe.training.saved_dtype)
            save_model(self.model, config, self.folder, dtype)

    def _record(self, line: Mapping[str, object]) -> None:
        self.state.log.append(dict(line))
        if self.accelerator.is_main_process:
            console.print(", ".join(f"{key}: {value}" for key, value in line.items()))

    def _save(self) -> None:
        if self.accelerator.is_main_process:
            run_folder.save_state(self.folder, self.state, self.model, self.optimizer)
        self._write_log()

    def _write_log(self) -> None:
        if self.accelerator.is_main_process:
            run_folder.write_log(self.folder, self.state.log)
            self._tensorboard.follow(self.state.log)
