"""LLVM IR as objects that a pass can edit. llvmlite runs LLVM's own passes, but cannot change an instruction."""
