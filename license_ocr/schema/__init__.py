"""The fields of a license: their labels, typed values, checksums and result types."""
