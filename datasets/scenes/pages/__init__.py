"""Generated scene crops for the detector."""
