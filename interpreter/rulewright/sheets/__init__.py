"""Spreadsheets, from a file's bytes to a table of the syntax tree.

summary     says what was read
tables      the columns that are read, and their cells
lines       writes the lines that go under `from`
rows        which rows are members, and which are in doubt
sheet       one sheet as a grid; which sheet of a workbook is meant
headers     the header, and the headings of names and copies
workbooks   bytes to text, in which each sheet is CSV
cell_text   numbers, bools and lists as people write them
"""
