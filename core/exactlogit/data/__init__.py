"""From a table as its owner keeps it to the numbers that the search works on."""
