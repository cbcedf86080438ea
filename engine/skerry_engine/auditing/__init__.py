"""A kept model on labelled rows that it was not chosen on: audit, retune and importance.

Nothing here needs the model's job or front. `rows.py` is the place to start.
"""
