"""Metropolis sampling."""
