"""From probabilities, labels and a selection to a decision rule and its report.

Nothing here knows a job or a front. `tuning.py` is the place to start, and `constraints.py` is
where limits are enforced.
"""
