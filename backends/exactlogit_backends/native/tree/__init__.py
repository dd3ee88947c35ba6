"""The search below one node, which joins the proof to the steering."""
