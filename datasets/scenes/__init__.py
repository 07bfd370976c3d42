"""Generators of text outside licenses: signs, documents, seals and handwriting."""
