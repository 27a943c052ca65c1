"""Choosing among a fit's terms."""
