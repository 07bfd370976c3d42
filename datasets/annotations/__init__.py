"""Readers of annotated datasets."""
