"""threadIdx, blockDim and their kin, written for what is known of the launch.

A block whose warps matter is launched as one row of threads, since only then are its sub-groups CUDA's warps.
"""

import math

from xpuify.translate.lower.kernel import Kernel

_LARGEST_BLOCK, _LARGEST_GRID = (1024, 1024, 64), (2**31 - 1, 65535, 65535)


def definitions(kernel: Kernel) -> str:
    block, grid = kernel.facts.block, kernel.facts.grid
    bodies = {}
    for axis, letter in enumerate("xyz"):
        blocks = grid[axis] if grid else _LARGEST_GRID[axis]
        threads = block[axis] if block else min(_LARGEST_BLOCK[axis], kernel.max_threads)
        bodies[f"ctaid_{letter}"] = _read("group_id", axis, 0, blocks - 1)
        bodies[f"nctaid_{letter}"] = _read("group_count", axis, blocks if grid else 1, blocks)
        bodies[f"ntid_{letter}"] = _read("block_size", axis, threads if block else 1, threads)
        bodies[f"tid_{letter}"] = _unflatten(axis, block) if kernel.flat else _read("local_id", axis, 0, threads - 1)
    bodies["position"] = _read("local_id", 0, 0, (math.prod(block) if block else kernel.max_threads) - 1)
    declarations = [
        f"declare i64 @__spirv_{name}(i32)" for name in ("group_id", "group_count", "block_size", "local_id")
    ]
    functions = [f"define i32 @__xpuify_{name}() {{\n  {body}\n}}" for name, body in bodies.items()]
    return "\n".join(declarations + functions)


def _read(primitive: str, axis: int, least: int, most: int) -> str:
    if least == most:
        return f"ret i32 {least}"
    return f"""%wide = call range(i64 {least}, {most + 1}) i64 @__spirv_{primitive}(i32 {axis})
  %value = trunc nuw nsw i64 %wide to i32
  ret i32 %value"""


def _unflatten(axis: int, block: tuple[int, ...] | None) -> str:
    if block and block[axis] == 1:
        return "ret i32 0"
    return f"""%position = call i32 @__xpuify_position()
  %width = call i32 @__xpuify_ntid_x()
  %height = call i32 @__xpuify_ntid_y()
  %row = udiv i32 %position, %width
  %x = urem i32 %position, %width
  %y = urem i32 %row, %height
  %z = udiv i32 %row, %height
  ret i32 %{"xyz"[axis]}"""
