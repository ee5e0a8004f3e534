"""Tuning translated kernels: the runtime's profile is read, and its samples are replayed in each legal build."""
