"""Exports for other tools: a network as an ONNX file, and games as data sets."""
