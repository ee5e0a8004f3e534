"""Building PyTorch CUDA extensions, unmodified, for XPU.

project      copy a project, run its own build, and check and mark the wheel (sources, index, wheels)
pretence     what that build is told: a CUDA torch, a GPU, no prebuilt wheel
jit          the same for `cpp_extension.load`
toolkit      the CUDA_HOME that both see, whose programs are `compilers` (objects, jobs, standards)
umbrellas    which headers a file gets ready parsed; `host` and `launchers` are the other shortcuts
headers      torch's headers, with CUDA meaning XPU; `include/` holds the CUDA-only ones
bridge       the library that puts the CUDA runtime on torch's queues
loading      what a built wheel runs when it is imported
"""
