"""A chain over words or characters, with the text that it learned from."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from amble.base import limits
from amble.base.errors import AmbleError, LimitError, whole_number
from amble.base.progress import progress
from amble.base.randomness import Rng, generator
from amble.base.rationals import Number, as_weight
from amble.distributions.discrete import Discrete
from amble.kernels.arrays import Array
from amble.learn.builder import MarkovBuilder
from amble.markov.chain import Chain
from amble.markov.paths import Paths
from amble.markov.space import Labels
from amble.text import scoring
from amble.text.request import Request, Search, pieces_of
from amble.text.source import Source
from amble.text.tokens import END, Split, Text, Unit, tokenise

_LARGEST_BATCH = 100_000


class TextModel:
    """Made by `train`, `combine` or `amble.load`. `chain` is an ordinary Chain, in which None closes a sentence."""

    def __init__(self, chain: Chain[Any], source: Source, unit: Unit, split: Split) -> None:
        self.chain, self.source, self.unit, self.split = chain, source, unit, split
        self._tempered = 1.0, chain

    @staticmethod
    def train(text: Text, order: int = 2, split: Split = "sentence", unit: Unit = "word") -> TextModel:
        """From a string, or from lines such as those of an open file."""
        builder: MarkovBuilder[Any] = MarkovBuilder(order)
        if not (sentences := tokenise(text, unit, split)):
            raise AmbleError("The text has no words to learn from.")
        builder.declare(sentences.labels)
        builder.add_sequences(sentences)
        return TextModel(builder.build(), Source(sentences.codes), unit, split)

    @staticmethod
    def combine(models: Iterable[TextModel], weights: Iterable[Number] | None = None) -> TextModel:
        """One model with the counts of all, each multiplied by its weight."""
        parts = list(models)
        shares: list[Any] = (
            [1] * len(parts) if weights is None else [as_weight(weight, "A weight") for weight in weights]
        )
        if len(shares) != len(parts) or not any(shares):
            raise AmbleError(f"Give one weight for each model, not all 0. There are {len(parts)} models.")
        if len(kinds := {(part.order, part.unit) for part in parts}) > 1:
            described = " and ".join(f"order {order} by {unit}" for order, unit in sorted(kinds))
            raise AmbleError(f"Only models of one order and unit combine, but these are {described}.")
        parts, shares = [part for part, share in zip(parts, shares) if share], list(filter(None, shares))
        builder: MarkovBuilder[Any] = MarkovBuilder(parts[0].order)
        builder.declare([END])
        for part, share in zip(parts, shares):
            assert part.chain.counts is not None
            builder.update(MarkovBuilder.from_counts(part.chain.counts), share)
        chain = builder.build()
        tokens = np.concatenate([_recoded(part.source.tokens, part.chain.space.symbols, chain) for part in parts])
        return TextModel(
            chain, Source(tokens, all(part.source.is_whole for part in parts)), parts[0].unit, parts[0].split
        )

    def add(self, text: Text, weight: Number = 1) -> None:
        """Learns from more text, in place."""
        more = TextModel.train(text, self.order, self.split, self.unit)
        self.__dict__ = TextModel.combine([self, more], [1, weight]).__dict__

    def __add__(self, other: TextModel) -> TextModel:
        return TextModel.combine([self, other]) if isinstance(other, TextModel) else NotImplemented

    @property
    def order(self) -> int:
        return self.chain.order

    def generate(
        self,
        count: int = 1,
        rng: Rng = None,
        *,
        start: str | None = None,
        end: str | None = None,
        contains: str | Sequence[str] | None = None,
        min_words: int | None = None,
        max_words: int | None = None,
        min_chars: int | None = None,
        max_chars: int | None = None,
        temperature: float = 1,
        original: bool = True,
        max_overlap: int = 15,
        max_overlap_ratio: float = 0.7,
    ) -> list[str]:
        """Exactly `count` independent sentences, from the chain's true distribution given the conditions.

        An `original` sentence is none of the source's. If it has n words, it also repeats no run of more than
        min(max_overlap, round(max_overlap_ratio * n)) words.
        """
        if whole_number(count, "count") > limits.SENTENCES:
            raise LimitError(f"{count:,} sentences pass the limit of {limits.SENTENCES:,}. Ask for them in batches.")
        overlap = (
            whole_number(max_overlap, "max_overlap", least=1),
            float(as_weight(max_overlap_ratio, "max_overlap_ratio")),
        )
        if original and not self.source.is_whole:
            raise AmbleError("This model came without its source, so copies cannot be told. Give original=False.")
        request = Request(start, end, contains, min_words, max_words, min_chars, max_chars)
        search = Search(self._at(temperature), self.unit, self._sizes, request, generator(rng))
        patience = min(max(20 * len(self.source.tokens), 5_000), limits.SIFTED_WORDS)
        found: list[str] = []
        tried = fitting = words = 0
        with progress("Generating", count) as advance:
            while (wanted := count - len(found)) > 0:
                if words > (len(found) + 1) * (limits.SIFTED_WORDS if fitting * 100 < tried else patience):
                    raise self._too_few(len(found), fitting, tried, search)
                size = min(math.ceil(wanted * (tried + 1) / (len(found) + 1)), max(wanted, tried), _LARGEST_BATCH)
                sentences, kept = search.draw(size)
                tried, fitting, words = tried + size, fitting + int(kept.sum()), words + len(sentences.codes)
                if original:
                    kept &= ~self.source.copies(sentences, self._longest_runs(sentences, *overlap))
                found += self._spelled(sentences.take(np.flatnonzero(kept)[:wanted]))
                advance(wanted - (count - len(found)))
        return found

    def predict(self, text: str) -> Discrete[str | None]:
        """The distribution of the word, or character, after some text. None stands for the end of the sentence."""
        return self.chain.predict(pieces_of(text, self.unit, "The text"))

    def perplexity(self, text: Text) -> float:
        """Among how many words the model wavers, on average, while it reads this text. Always finite."""
        if not (sentences := tokenise(text, self.unit, self.split)):
            raise AmbleError("The text has no words to score.")
        return scoring.perplexity(self.chain, sentences)

    def __repr__(self) -> str:
        sentences = self.chain.counts and sum(self.chain.counts.openings.values())
        kinds = f"{len(self.chain.space.symbols) - 1:,} distinct {'words' if self.unit == 'word' else 'characters'}"
        return f"<TextModel of order {self.order}: {round(sentences or 0):,} {self.split}s, {kinds}>"

    def _at(self, temperature: float) -> Chain[Any]:
        if temperature == 1:
            return self.chain
        if (cached := self._tempered)[0] != temperature:
            self._tempered = cached = temperature, scoring.tempered(self.chain, temperature)
        return cached[1]

    @cached_property
    def _sizes(self) -> Array:
        words = self.chain.space.symbols.values[1:]
        return np.fromiter((1, *(len(word) + 1 for word in words)), np.int64, len(words) + 1)

    def _longest_runs(self, sentences: Paths[Any], most: int, ratio: float) -> Array:
        lengths = sentences.lengths - 1
        return np.asarray(lengths if self.unit == "char" else np.minimum(most, np.round(ratio * lengths)), np.int64)

    def _spelled(self, sentences: Paths[Any]) -> list[str]:
        pieces, join = sentences.labels.at(sentences.codes), (" " if self.unit == "word" else "").join
        return [join(pieces[first : last - 1]) for first, last in pairwise(sentences.offsets.tolist())]

    def _too_few(self, found: int, fitting: int, tried: int, search: Search) -> AmbleError:
        if fitting * 100 < tried:
            asked = " and ".join(f"{name}={value}" for name, value in search.sifted.items())
            return LimitError(f"The search passed its work limit: {fitting:,} of {tried:,} sentences met {asked}.")
        lower = f"a lower order, such as order {self.order - 1}, " * (self.order > 1)
        return AmbleError(
            f"{f'Only {found:,}' if found else 'None'} of {fitting:,} sentences were original: the model can do little "
            f"but repeat its source. Try {lower}more text, fewer conditions or original=False."
        )


def _recoded(tokens: Array, labels: Labels, chain: Chain[Any]) -> Array:
    return np.asarray(np.array([chain.space.symbols.codes.get(label, 0) for label in labels], dtype=np.int32)[tokens])
