#error "NVRTC makes code for NVIDIA GPUs only; put the kernel in a .cu file, and compile that with xpuify cc"
