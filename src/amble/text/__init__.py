"""Chains over words or characters."""
