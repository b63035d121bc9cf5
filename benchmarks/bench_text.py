"""Text at order 2: the King James Bible (4 MB) and the GCIDE dictionary (40 MB), from Debian's packages.

AMBLE_REFERENCE_DATA may hold kjv.txt.gz instead.
"""

import gzip
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import markovify
from harness import DICTIONARY, dictionary_text, race, report, run_process, seconds, skip, wanted

import amble

TRAIN = """
import sys, time, {module}
text = open(sys.argv[1], encoding="utf-8").read()
{warm}
began = time.perf_counter()
model = {call}
print(time.perf_counter() - began)
"""


def bible():
    if (file := Path(os.environ.get("AMBLE_REFERENCE_DATA", ""), "kjv.txt.gz")).exists():
        return gzip.decompress(file.read_bytes()).decode()
    if shutil.which("bible"):
        verses = subprocess.check_output(["bible", "-f", "Gen1:1-Rev22:21"], text=True).splitlines(keepends=True)
        return "".join(verse.partition(" ")[2] for verse in verses)  # each opens with its reference, as in "Ge1:1"
    return skip("Text on the Bible", "install Debian's bible-kjv")


def similar_words(ours, theirs):
    return abs(len(ours.chain.space.symbols) / len({state[-1] for state in theirs.chain.model}) - 1) < 0.01


def similar_lengths(ours, theirs):
    mean = [sum(len(sentence.split()) for sentence in side) / len(side) for side in (ours, theirs)]
    return len(ours) == len(theirs) and abs(mean[0] / mean[1] - 1) < 0.2


def sentences(model, **options):
    return [model.make_sentence(tries=1000, **options) for _ in range(1000)]


def on_the_bible(text, folder):
    peers = {"markovify": lambda: markovify.Text(text, well_formed=False)}
    race("Text: train on 4 MB", 10, lambda: amble.TextModel.train(text), peers, similar_words)
    ours, theirs = amble.TextModel.train(text), peers["markovify"]()
    compiled = theirs.compile()
    for original, target in ((True, 300), (False, 5)):
        race(
            f"Text: 1,000 sentences {'with' if original else 'without'} the originality test",
            target,
            lambda original=original: ours.generate(1000, original=original),
            {"markovify, compiled": lambda original=original: sentences(compiled, test_output=original)},
            similar_lengths,
        )
    amble.save(ours, saved := folder / "bible.amble")
    (as_json := folder / "bible.json").write_text(theirs.to_json())
    peers = {"markovify": lambda: markovify.Text.from_json(as_json.read_text())}
    race("Text: load a model", 10, lambda: amble.load(saved), peers, similar_words)
    peers = {"markovify": lambda: markovify.Text.from_json(as_json.read_text()).make_sentence(tries=1000)}
    race("Text: load a model, and one original sentence", None, lambda: amble.load(saved).generate()[0], peers, max)
    sizes = [path.stat().st_size / 1e6 for path in (as_json, saved)]
    report("Text: size of that model", "markovify", *(f"{size:.1f} MB" for size in sizes), sizes[0] / sizes[1], 2)


def on_the_dictionary(folder):
    """Each side in a process of its own, for its peak memory. amble's kernel is loaded beforehand."""
    (file := folder / "gcide.txt").write_text(dictionary_text())
    ours = TRAIN.format(module="amble", warm="amble.TextModel.train(text[:10**6])", call="amble.TextModel.train(text)")
    theirs = TRAIN.format(module="markovify", warm="", call="markovify.Text(text, well_formed=False)")
    (_, their_peak, their_time), (_, our_peak, our_time) = (
        run_process([sys.executable, "-c", code, file]) for code in (theirs, ours)
    )
    times = float(their_time), float(our_time)
    report("Text: train on 40 MB", "markovify", *map(seconds, times), times[0] / times[1], 10)
    report(
        "Text: peak memory for that", "markovify", f"{their_peak:,} MB", f"{our_peak:,} MB", their_peak / our_peak, 2
    )


with TemporaryDirectory() as scratch:
    if not DICTIONARY.exists():
        skip("Text: train on 40 MB", "install Debian's dict-gcide")
    elif wanted("Text: train on 40 MB"):
        on_the_dictionary(Path(scratch))
    if verses := bible():
        on_the_bible(verses, Path(scratch))
