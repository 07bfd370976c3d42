"""The experiments that are compared with the papers."""
