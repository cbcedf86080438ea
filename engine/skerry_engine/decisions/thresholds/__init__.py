"""Finding a `ThresholdRule`, in time that grows with the classes and not with their square.

`search.py` tries weights for the classes, `sweep.py` sets the thresholds for given weights, and
`together.py` sets them all at once if that finds nothing.
"""
