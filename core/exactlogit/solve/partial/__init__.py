"""What can still be proven about a model when the proof that it is best is out of reach."""
