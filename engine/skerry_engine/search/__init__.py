"""The (1+λ) evolution strategy on islands, as plain Python. `loop.py` is the place to start."""
