"""Text line generators."""
