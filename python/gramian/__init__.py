"""Fast, accurate least squares with R's regression workflow."""
