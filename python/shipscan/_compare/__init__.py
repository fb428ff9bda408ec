"""The comparison of parent and worker. Both survey what the worker's code reads, and only digests pass between them."""
