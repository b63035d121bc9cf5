"""Processes, chains and their analyses, one topic a file."""
