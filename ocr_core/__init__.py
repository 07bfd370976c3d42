"""Code that both networks share: samples, cropping, model files and their runners.

Importing this package disables the dependencies' telemetry. `license_ocr`, `training` and
`evaluate` import it before any of their modules can import ONNX Runtime.
"""

import os

# ONNX Runtime reads its variable once, at import. Child processes inherit both variables.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
