"""CRNN with CTC, the text line recognizer (Shi et al. 2015)."""
