"""Accuracy metrics, benchmarks and reports."""

# Importing `ocr_core` also disables telemetry before ONNX Runtime is imported.
from ocr_core.extras import install_missing_extra_hook

install_missing_extra_hook()
