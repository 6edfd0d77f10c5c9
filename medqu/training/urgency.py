"""Training the urgency classifier: `python -m medqu.training.urgency OUTPUT.safetensors`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import Linear as LoraLinear
from safetensors.torch import save_file
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn
from transformers import BertModel

from medqu.data.corpora import written
from medqu.data.corpora.registry import read_split
from medqu.data.overlap import protected_questions, without
from medqu.inference.onnx.minilm import minilm_file, open_tokenizer
from medqu.inference.urgency import LABELS, SHORT, WINDOW, UrgencyClassifier, passages
from medqu.progress import console
from medqu.text.cleaning import prepare, sentences
from medqu.text.near_duplicates import QuestionIndex
from medqu.training.batches import Example, length_grouped
from medqu.training.optimizers import learning_rate
from medqu.training.recipe import Training

_BASE = "sentence-transformers/all-MiniLM-L6-v2"
_REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
_RANK = 16
_SETTINGS = Training(epochs=4, batch_size=24, learning_rate=2e-3)
_ROUTINE_PASSAGES = 2500  # drawn from the labelled messages
_BURIED, _PLAIN = 0.1, 0.1  # in each epoch, the shares of two kinds of further example
Labelled = tuple[str, str]  # a message and its label


def epoch_messages(
    labelled: Sequence[Labelled], ordinary: Sequence[str], rng: Random
) -> list[Labelled]:
    """The labelled messages, some again inside an ordinary one, and ordinary ones as routine."""
    buried = []
    for message, label in rng.sample(labelled, round(_BURIED * len(labelled))):
        if len(message.split()) < WINDOW // 4:
            parts = sentences(" ".join(rng.choice(ordinary).split()[: WINDOW // 3]))
            parts.insert(rng.randint(0, len(parts)), message)
            buried.append((" ".join(parts), label))
    plain = rng.sample(ordinary, min(len(ordinary), round(_PLAIN * len(labelled))))
    return [*labelled, *buried, *((message, "routine") for message in plain)]


class _Classifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.bert: Any = BertModel.from_pretrained(
            _BASE, revision=_REVISION, add_pooling_layer=False, attention_probs_dropout_prob=0.0
        )
        layers = ["query", "key", "value", "dense"]
        inject_adapter_in_model(LoraConfig(r=_RANK, lora_alpha=_RANK, target_modules=layers), self)
        self.head = nn.Linear(self.bert.config.hidden_size, len(LABELS))

    def forward(self, rows: Sequence[list[int]]) -> Tensor:
        ids = nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], batch_first=True)
        attention_mask = ids != 0
        states = self.bert(input_ids=ids, attention_mask=attention_mask).last_hidden_state
        sums = (states * attention_mask[..., None]).sum(dim=1)
        return self.head(sums / attention_mask.sum(dim=1, keepdim=True))

    def saved_weights(self) -> dict[str, Tensor]:
        weights = dict(self.head.state_dict(prefix="head."))
        for name, layer in self.bert.named_modules():
            if isinstance(layer, LoraLinear):
                weights[f"{name}.A"] = layer.lora_A["default"].weight
                weights[f"{name}.B"] = layer.lora_B["default"].weight
        return {name: weight.detach().half() for name, weight in weights.items()}


def train(output: Path) -> None:
    """Fit the adapters and both heads, and write them to `output`."""
    torch.manual_seed(_SETTINGS.seed)
    rng, model = Random(_SETTINGS.seed), _Classifier().train()
    tokenizer = open_tokenizer(minilm_file("tokenizer.json"), WINDOW)
    protected = QuestionIndex(protected_questions(["meqsum", "mediqa-rqe", "liveqa"]))
    messages = written.read_urgency()
    labelled = [(message, label) for message, label in messages if label in LABELS]
    public, short = (
        [pair.chq for pair in without(read_split(source, "train")[2], protected)]
        for source in ("meqsum", "written-summaries")
    )
    ordinary = public + short + [message for message, label in messages if not label]
    epochs = []
    for _ in range(_SETTINGS.epochs):
        examples = [
            Example(tokenizer.encode(prepare(message)).ids, LABELS.index(label))
            for message, label in epoch_messages(labelled, ordinary, rng)
        ]
        epochs.append(length_grouped(examples, _SETTINGS.batch_size, rng))
    trained = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer, step, steps = torch.optim.AdamW(trained, fused=True), 0, sum(map(len, epochs))
    for epoch, batches in enumerate(epochs, start=1):
        losses = []
        for batch in batches:
            logits, labels = model([e.source for e in batch]), [e.target for e in batch]
            loss = nn.functional.cross_entropy(logits, torch.tensor(labels), label_smoothing=0.02)
            loss.backward()
            nn.utils.clip_grad_norm_(trained, _SETTINGS.clip_norm)
            optimizer.param_groups[0]["lr"] = learning_rate(step, steps, _SETTINGS)
            optimizer.step()
            optimizer.zero_grad()
            step += 1
            losses.append(loss.item())
        console.print(f"epoch: {epoch}, loss: {np.mean(losses):.3f}")
    save_file(model.saved_weights(), output)
    passage_head = fit_passage_head(UrgencyClassifier(output), labelled, public)
    save_file(model.saved_weights() | passage_head, output)


def fit_passage_head(
    classifier: UrgencyClassifier, labelled: Sequence[Labelled], ordinary: Sequence[str]
) -> dict[str, Tensor]:
    """A logistic regression that tells short urgent messages from passages of routine ones."""
    rows = [(prepare(text), label) for text, label in labelled if len(text.split()) <= SHORT]
    routine = [p for text, label in labelled if label == "routine" for p in passages(prepare(text))]
    routine = Random(0).sample(routine, _ROUTINE_PASSAGES)
    routine += [passage for text in ordinary for passage in passages(prepare(text))]
    rows += [(passage, "routine") for passage in routine]
    features = [classifier.features(text)[0] for text, _ in rows]
    fit = LogisticRegression(max_iter=500).fit(features, [label != "routine" for _, label in rows])
    fitted = {"weight": fit.coef_, "bias": fit.intercept_}
    return {  # as two classes, of which routine has the logit 0
        f"passage_head.{name}": torch.tensor(np.concatenate([0 * values, values])).half()
        for name, values in fitted.items()
    }


if __name__ == "__main__":
    train(Path(sys.argv[1]))
