"""Quality indicators, each of which sums a whole front up: G and δ, M, and the hypervolume."""
