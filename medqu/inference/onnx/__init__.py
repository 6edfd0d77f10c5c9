"""The CPU runtime: a BART converted to 8-bit ONNX graphs."""
