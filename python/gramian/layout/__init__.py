"""Numbers and grids as text, HTML and LaTeX. Nothing here knows of a fit."""
