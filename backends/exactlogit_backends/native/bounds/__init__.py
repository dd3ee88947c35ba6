"""The bounds that are dearer than a fit, and the rules for when each is worth its price."""
