"""The analysis of a chain, as text, JSON and HTML."""
