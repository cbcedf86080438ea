"""A predictor as one ONNX graph of standard operators: encoding, fit, calibration and rule.

Each step repeats the engine's arithmetic in the engine's precision. A tuned rule often lies next
to a value that many rows share, such as a tree's leaf, where another rounding would move them all.
"""
