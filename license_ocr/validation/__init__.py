"""Validation of extracted fields, and confidence calibration."""
