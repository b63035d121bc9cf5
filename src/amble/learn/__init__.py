"""Chains from observations."""
