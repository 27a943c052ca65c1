"""Tests and diagnostics of a fit."""
