"""Files of each format, as Arrow batches.

formats, opened              which format they are, and what opening one gives
paths, partitions, stamps    which files there are, their keys, and whether they have changed
options, storage             what the caller asks for, and a file's bytes
header, dialect              where a text file's table is, and its rows as cells
spellings, delimited         cells as values, and text files as batches
excel, labelled, columnar    workbooks; Stata, SAS and SPSS; Parquet and Feather
"""
