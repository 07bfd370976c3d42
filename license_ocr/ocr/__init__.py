"""Image loading, text detection and text recognition. Nothing here is specific to licenses."""
