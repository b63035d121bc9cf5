"""Models that markovify saved as JSON, plain or compiled."""

import json
import re
from collections import defaultdict
from itertools import count, pairwise
from typing import Any

import numpy as np

from amble.files.atomic import PathLike
from amble.files.decoding import open_text
from amble.learn.builder import MarkovBuilder, whole_weights
from amble.markov.space import Labels
from amble.text.model import TextModel
from amble.text.source import Source
from amble.text.tokens import END

_BEGIN, _END = "___BEGIN__", "___END__"


def is_markovify(opening: bytes) -> bool:
    return bool(re.match(rb'\W*\{\s*"(state_size"|parsed_sentences"|chain"\s*:\s*"\[)', opening))


def read_markovify(path: PathLike) -> TextModel:
    with open_text(path, str(path)) as text:
        saved = json.load(text)
    digit = defaultdict(count(2).__next__, {_BEGIN: 0, _END: 1})
    builder: MarkovBuilder[Any] = MarkovBuilder(saved["state_size"])
    grams, counts = [], []
    for state, following in json.loads(saved["chain"]):
        if isinstance(following, list):
            following = dict(zip(following[0], (high - low for low, high in pairwise([0, *following[1]]))))
        history = [digit[word] for word in state]
        for word, times in following.items():
            steps = [[*history, digit[word]], [*history[1:], 1, 0]][: (1 + (word == _END)) * bool(times)]
            grams += steps
            counts += [times] * len(steps)
    sentences = saved.get("parsed_sentences")
    tokens = [digit[word] - 1 for sentence in sentences or () for word in [*sentence, _END] if word != _BEGIN]
    labels = Labels([END, *list(digit)[2:]])
    if not all(isinstance(word, str) for word in digit):
        raise TypeError
    builder.declare(labels)
    builder.add_grams(
        labels, np.array(grams, np.int32).reshape(len(counts), builder.order + 1), *whole_weights(counts, len(counts))
    )
    chain = builder.build()
    if chain.opening is None or chain.space.last[chain.endings].any() or not chain.always_ends:
        raise ValueError
    return TextModel(chain, Source(np.array(tokens, dtype=np.int32), sentences is not None), "word", "sentence")
