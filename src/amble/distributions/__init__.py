"""Distributions: finite ones with whole-number weights, and a few continuous ones."""
