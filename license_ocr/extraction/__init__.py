"""Extraction of a license's fields from recognized text."""
