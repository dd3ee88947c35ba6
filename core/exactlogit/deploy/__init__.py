"""Takes a fitted model to where it is used: new rows, a file, a database."""
