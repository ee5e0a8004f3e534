"""The code that runs on the device. It is Triton, which only looks like Python, so it is not type-checked."""
