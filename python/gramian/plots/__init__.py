"""Pictures of a fit. matplotlib is imported when the first is drawn."""
