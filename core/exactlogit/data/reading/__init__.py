"""From any input to a `table.Table`, and from its cells to numbers or levels. No model is known.

frames, columns         arrays, lists and frames
files                   picks a reader: delimited, workbook, statistical or arrow
text, fields, layout    a text file's content, its fields, and where the table lies in a file
cells                   what a column holds, by its `marks`, `notation` and `dates`
"""
