"""Page generators."""
