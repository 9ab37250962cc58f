"""Runs ONNX Runtime with and without prim's execution provider. Its tests use this too."""
