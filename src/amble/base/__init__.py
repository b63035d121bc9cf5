"""Errors, limits, random sources, progress and small tables. Imports nothing heavy."""
