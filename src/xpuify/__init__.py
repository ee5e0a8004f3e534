"""Find what stands between a CUDA project and an Intel GPU, and get it running there."""

__version__ = "0.1.0"
