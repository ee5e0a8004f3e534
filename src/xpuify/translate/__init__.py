"""CUDA C++ to SPIR-V: `driver` and `frontend` work at build time, `lower` at a kernel's first launch."""
