"""Text sources for the generators."""
