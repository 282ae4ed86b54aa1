"""What every step stands on: the cache, digests, threads, progress and array helpers."""
