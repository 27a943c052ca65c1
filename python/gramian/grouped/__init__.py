"""A fit for each group of rows, or for each window of them."""
