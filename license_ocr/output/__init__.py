"""Output formats: tables, JSON lines, CSV, XLSX and annotated images."""
