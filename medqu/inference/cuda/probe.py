"""Checking, when a model loads, that the captured decoding step computes what transformers does."""

import torch

from medqu.inference.cuda.static_step import StaticStep
from medqu.models.multitask import MultiTaskBart
from medqu.text.tokens import Tokenizing

PROBE = "I have had gout for years. How is it treated?"
_BEAMS, _STEPS, _SOURCE, _OPTIONS = 2, 4, 128, 4
# In nats. A logit near 20 is rounded to an eighth in bfloat16, and a wrong step is off by several.
_TOLERANCE = {torch.float32: 0.02, torch.bfloat16: 0.75}


@torch.no_grad()
def check_static_step(model: MultiTaskBart, tokenizer: Tokenizing) -> None:
    """Decode a few tokens both ways, and raise an error if their log-probabilities differ.

    The two beams are fed different tokens and swap rows at each step, which tests the cache too.
    """
    bart = model.bart
    ids, attention_mask = model.pad([tokenizer.question(PROBE)[:_SOURCE]])
    words = tokenizer.question(PROBE)[1:]
    hypotheses = [[*model.start, *words[beam : beam + _STEPS]] for beam in range(_BEAMS)]
    expected = bart(
        input_ids=ids.expand(_BEAMS, -1),
        attention_mask=attention_mask.expand(_BEAMS, -1),
        decoder_input_ids=ids.new_tensor(hypotheses),
        use_cache=False,
    ).logits
    expected = expected.float().log_softmax(dim=2)
    step = StaticStep(bart, slots=1, beams=_BEAMS, source=_SOURCE, steps=16, options=_OPTIONS)
    step.set_questions(bart.model.encoder(ids, attention_mask).last_hidden_state, attention_mask)
    order, swap = [0, 1], [1, 0]
    for position in range(expected.shape[1]):
        order.reverse()
        tokens, log_probs = step([hypotheses[beam][position] for beam in order], swap, position)
        reference = expected[order, position]
        same_tokens, best = reference.gather(1, tokens), reference.topk(_OPTIONS).values
        error = torch.stack([log_probs - same_tokens, log_probs - best]).abs().max().item()
        if not error <= _TOLERANCE[bart.dtype]:  # also true of NaN
            raise RuntimeError(f"their log-probabilities are {error:.2g} from transformers'")
