"""Figures, clouds of points and labels. Nothing here knows of a fit."""
