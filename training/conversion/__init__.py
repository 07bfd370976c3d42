"""ONNX quantization and graph rewrites."""
