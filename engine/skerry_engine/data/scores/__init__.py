"""The outputs of a user's own model, as class probabilities."""
