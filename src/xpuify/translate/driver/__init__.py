"""`xpuify cc`: nvcc's command line, and the steps from sources to a program."""
