"""Fonts, canvases and overlays for the generators."""
