"""Gene calls and gene sets -> the paper's enrichment; hits and themes."""
