"""Saved models: one versioned JSON file, with no rows and no code."""
