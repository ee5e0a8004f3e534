"""Compile and link CUDA C++ for Intel GPUs, with nvcc's command line.

usage: xpuify cc [NVCC-OPTIONS] FILE...

options beyond nvcc's:
  --ahead-of-time   lower every kernel now, so that the program runs where there is no Python
  --gpu NAME        compile each kernel for that GPU with ocloc, and report spills, width and shared memory
  --dump DIR        write each kernel's IR after each stage, and its SPIR-V
  --allow-refused   build although some kernels are refused; launching one of those fails
  --precompile H    include the header H first, and parse it only once for all files
  --home            print a folder laid out like a CUDA toolkit, for CUDA_HOME and CMake

examples:
  xpuify cc -O2 saxpy.cu -o saxpy
  make NVCC="xpuify cc"
  cmake -B build -DCMAKE_CUDA_COMPILER="$(xpuify cc --home)/bin/nvcc"
"""

from xpuify.translate.driver import options, steps


def pass_through(arguments: list[str]) -> int:
    given = options.parse(arguments)
    if given.has("help"):
        print(__doc__, end="")
        return 0
    if given.has("version", "home", "list-gpu-arch", "list-gpu-code", "verbose"):
        from xpuify.translate.driver import toolkit

        if toolkit.answer(given):
            return 0
    return steps.run(given)
