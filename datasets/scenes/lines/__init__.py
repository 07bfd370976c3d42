"""Generated scene lines for the recognizer."""
