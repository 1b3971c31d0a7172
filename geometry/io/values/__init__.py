"""Finding a signal in a file: among the columns of a table or its named arrays, placed by ids."""
