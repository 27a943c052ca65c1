"""How a formula learns its levels and constants from rows that come in batches."""
