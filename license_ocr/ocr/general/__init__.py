"""OCR of any image: signs, screenshots, receipts, handwriting and crops of one line."""
