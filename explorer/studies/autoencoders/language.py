"""A language model's middle layer as data, and its loss with a reconstruction spliced in."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from explorer.errors import UserError
from explorer.studies.splits import Part, Splits

MODEL, LAYER = "distilbert/distilgpt2", 3  # the residual stream, after 3 of its 6 blocks
CONTEXT = 128  # tokens. A passage's first has a huge norm, and is never used or replaced.
HELD_PASSAGES, SPLICED_PASSAGES = 16, 8  # for validation, and again for testing


class LanguageModel:
    def __init__(self, text: Path | None, passages: int) -> None:
        """`passages` is how many to train on. With no `text`, they are Python's own manual's."""
        try:
            import torch
            import transformers
        except ModuleNotFoundError as error:
            raise UserError(
                'The language model needs PyTorch and transformers: pip install ".[language]" in '
                "the checkout. A run with --quick does without."
            ) from error
        words = _read(text) if text else _python_manual()
        tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
        wanted = passages + 2 * HELD_PASSAGES
        tokens = tokenizer(words[: 50 * CONTEXT * wanted], verbose=False).input_ids
        if (count := len(tokens) // CONTEXT) < 4 * HELD_PASSAGES:
            raise UserError(
                f"{text} has {len(tokens):,} tokens. It needs {4 * HELD_PASSAGES * CONTEXT:,}."
            )
        rows = np.reshape(tokens[: count * CONTEXT], (count, CONTEXT))
        self._passages = torch.as_tensor(np.random.default_rng(0).permutation(rows)[:wanted])
        self._model = transformers.AutoModelForCausalLM.from_pretrained(MODEL).eval()
        self._model.requires_grad_(False)

    @cached_property
    def splits(self) -> Splits:
        """A row for each token. No passage is in two splits."""
        body = self._model.transformer
        blocks, body.h = body.h, body.h[:LAYER]  # the later blocks would only cost time
        found: list[np.ndarray] = []
        with body.ln_f.register_forward_pre_hook(lambda _, x: found.append(x[0][:, 1:].numpy())):
            for batch in self._passages.split(8):
                body(batch, use_cache=False)
        body.h = blocks
        rows, held = (
            np.concatenate(found).reshape(-1, body.embed_dim),
            HELD_PASSAGES * (CONTEXT - 1),
        )
        return Splits(Part(rows[:-held], None), held, Part(rows[-held:], None))

    def loss(self, replacement: Callable[[np.ndarray], np.ndarray]) -> float:
        """The mean next-token loss on test passages, with the layer's rows replaced."""
        passages = self._passages[-SPLICED_PASSAGES:]

        def splice(_: object, arguments: Any) -> None:
            stream = arguments[0].numpy()[:, 1:]
            stream[...] = replacement(stream.reshape(-1, stream.shape[2])).reshape(stream.shape)

        with self._model.transformer.h[LAYER].register_forward_pre_hook(splice):
            logits = self._model(passages[:, :-1], use_cache=False).logits
        return float(-logits.log_softmax(2).gather(2, passages[:, 1:, None]).mean())

    @cached_property
    def _clean_and_ablated(self) -> tuple[float, float]:
        return self.loss(lambda rows: rows), self.loss(np.zeros_like)

    def loss_recovered(self, replacement: Callable[[np.ndarray], np.ndarray]) -> float:
        """1 if the replacement costs nothing, and 0 if it is as bad as zeros."""
        clean, ablated = self._clean_and_ablated
        return (ablated - self.loss(replacement)) / (ablated - clean)


def _read(path: Path) -> str:
    try:
        return path.expanduser().read_text(encoding="utf-8-sig")
    except UnicodeError as error:
        raise UserError(f"{path} is not text in UTF-8.") from error


def _python_manual() -> str:
    from pydoc_data.topics import topics

    # Topics quote each other, and a repeated paragraph would be in two splits.
    paragraphs = (" ".join(each.split()) for each in "\n\n".join(topics.values()).split("\n\n"))
    return "\n".join(dict.fromkeys(paragraphs))
