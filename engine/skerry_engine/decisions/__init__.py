"""From probabilities, labels and a selection to a decision rule and its report.

Nothing here knows a table, a job or a front. `solve.py` chooses, `constraints.py` enforces the
limits, and `tuning.py` is the way in for one model's arrays.
"""
