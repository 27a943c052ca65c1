"""The caller's arrays and tables, as columns that the core can read in place."""
