"""The formulation IR: what formulations write and back ends read."""
