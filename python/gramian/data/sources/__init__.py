"""Rows that come in batches: files, lazy tables, streams and Dask.

opening, files, libraries, dask    what the caller gave becomes a `Source`
batch, records                     one batch as a table, and whether a later reading is the same
gathering, tabulation              whole columns, and the distinct rows of key columns
rows                               a source's rows, for every pass after the first
"""
