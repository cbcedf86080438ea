"""The (1+λ) evolution strategy on islands, as plain Python: `cluster` only carries it."""
