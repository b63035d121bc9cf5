"""Readers, the model format and exports."""
