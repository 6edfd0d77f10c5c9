"""BART with auxiliary generation tasks, after Pasunuru et al. 2017 and Guo et al. 2018.

Only the summarizer's own encoder and decoder are used once training is over.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from transformers import BartForConditionalGeneration

from medqu.models.adapters import copy_stack
from medqu.models.config import Architecture
from medqu.models.multitask import MultiTaskBart
from medqu.models.sharing import squared_distance
from medqu.text.tokens import Tokens


class PasunuruBart(MultiTaskBart):
    """An encoder for each task, and one decoder for all."""

    def __init__(
        self, bart: BartForConditionalGeneration, architecture: Architecture, prompt: Sequence[int]
    ) -> None:
        super().__init__(bart, None, architecture, prompt)
        tasks = architecture.auxiliary_tasks
        self.encoders = nn.ModuleDict({task: copy_stack(bart.model.encoder) for task in tasks})

    def generation_nll(
        self, task: str, sources: Tokens, targets: Tokens, label_smoothing: float
    ) -> Tensor:
        stacks = (self.encoders[task], self._decoder(task))
        return self.nll(stacks, sources, targets, label_smoothing)

    def _decoder(self, task: str) -> nn.Module:
        return self.bart.model.decoder


class GuoBart(PasunuruBart):
    """An encoder and a decoder for each task, softly shared."""

    def __init__(
        self, bart: BartForConditionalGeneration, architecture: Architecture, prompt: Sequence[int]
    ) -> None:
        super().__init__(bart, architecture, prompt)
        self.decoders = nn.ModuleDict(
            {task: copy_stack(bart.model.decoder) for task in self.encoders}
        )

    def _decoder(self, task: str) -> nn.Module:
        return self.decoders[task]

    def sharing_penalty(self) -> Tensor:
        """Each auxiliary task's squared distance from the summarizer."""
        main = _shared_layers(self.bart.model.encoder, self.bart.model.decoder)
        auxiliary = [_shared_layers(self.encoders[t], self.decoders[t]) for t in self.encoders]
        pairs = [pair for layers in auxiliary for pair in zip(main, layers, strict=True)]
        return torch.stack([squared_distance(*pair) for pair in pairs]).sum()


def _shared_layers(encoder: nn.Module, decoder: nn.Module) -> list[nn.Module]:
    """All but the first encoder layer and the last decoder layer."""
    encoder_layers, decoder_layers = (
        [*stack.get_submodule("layers").children()] for stack in (encoder, decoder)
    )
    return encoder_layers[1:] + decoder_layers[:-1]
