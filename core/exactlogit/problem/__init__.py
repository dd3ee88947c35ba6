"""The question being asked: data, a goal and rules. It calls no solver."""
