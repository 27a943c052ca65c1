"""A fit's prediction as an expression that another engine runs.

`equation` walks the model into the nodes of `nodes`. `compiler` rewrites those that an engine lacks
and names the shared ones, and `sql` or `polars` spells the result.
"""
