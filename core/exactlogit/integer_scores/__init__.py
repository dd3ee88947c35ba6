"""Risk scores with whole points: the best one for each subset that the search cannot rule out."""
