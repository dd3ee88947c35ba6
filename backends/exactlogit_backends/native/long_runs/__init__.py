"""What only a long search needs: checkpoints, a cluster, and an estimate of the time left."""
