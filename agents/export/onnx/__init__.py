"""A network, together with its features, as one ONNX file that plays without Python."""
