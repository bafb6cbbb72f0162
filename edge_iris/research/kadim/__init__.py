"""Kadim, "Iris Texture Recognition Using Co-occurrence Matrix Features with K_means Algorithm"."""
