"""What all presets with a network share: exporting it to ONNX, keeping the files, and running them."""
