"""Decoders behind `license_ocr.ocr.images`: raster formats and PDF."""
