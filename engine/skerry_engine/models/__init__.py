"""What predicts: a calibration, a fitted model, a decision rule, and all three as a predictor."""
