"""Getting a CUDA project's dependencies into this environment, each by its route."""
