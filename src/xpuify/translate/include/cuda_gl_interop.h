#error "xpuify cannot share memory with OpenGL; copy to the host with cudaMemcpy, and upload that to OpenGL"
