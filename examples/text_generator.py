"""New sentences from a few synthetic ones."""

from amble import TextModel

TEXT = """
The old ferry crossed the river at dawn. A heron stood in the river and watched the boats.
The baker opened the shop at dawn and watched the rain. A child ran to the old bridge in the rain.
The boats came home to the harbour at dusk. The baker crossed the bridge and came to the harbour.
"""
model = TextModel.train(TEXT, order=1)

print(*model.generate(3, rng=1, max_words=12), sep="\n")
print(*model.generate(2, rng=1, start="A heron", contains="bridge", end="at dusk.", max_words=16), sep="\n")
