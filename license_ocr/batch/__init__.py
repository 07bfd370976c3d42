"""Batch processing: input discovery, worker pools, the resume journal and the output lock."""
