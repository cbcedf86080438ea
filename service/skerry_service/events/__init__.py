"""The log of status and progress, and its streams."""
