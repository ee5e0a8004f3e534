"""From one kernel of a device image to SPIR-V. `pipeline` lists the stages, and each has a file of its own."""
