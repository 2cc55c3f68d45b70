"""An exported ONNX file as a player. It needs neither PyTorch nor a user's class."""
