from setuptools import setup
from torch.utils.cpp_extension import CUDA_HOME, BuildExtension, CUDAExtension

if CUDA_HOME is None:
    raise RuntimeError("snake needs the CUDA toolkit: set CUDA_HOME")

setup(
    name="snake",
    version="1.0.0",
    packages=["snake"],
    package_dir={"": "src"},
    ext_modules=[
        CUDAExtension(
            "snake._C",
            ["csrc/snake.cu"],
            extra_compile_args={"nvcc": ["-O3", "-gencode=arch=compute_80,code=sm_80"]},
        )
    ],
    cmdclass={"build_ext": BuildExtension},
)
