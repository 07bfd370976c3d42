"""Recipes, the two trainers and export."""
