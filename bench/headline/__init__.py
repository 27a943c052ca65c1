"""Races of fixed shapes. Each module has a list, `RACES`."""
