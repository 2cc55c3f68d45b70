"""What each kind of network is shown, in ONNX operators. Tests hold it equal to the kernels'."""
