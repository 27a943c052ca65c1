"""A fitted linear model: the core's numbers, with names and distributions."""
