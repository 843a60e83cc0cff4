"""Tables: text files, workbooks and DataFrames."""
