"""Figures that sum a front up."""
