"""The Skerry SDK."""
