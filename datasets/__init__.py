"""Generators of license pages and text lines, and readers of annotated pages."""

from ocr_core.extras import install_missing_extra_hook

install_missing_extra_hook()
