"""Watching a program from inside its process. It needs only torch, NumPy and safetensors, as reference machines do.

`modules`, `calls` and `training` find the operations, and tell the `observer`. `randomness` and `arithmetic` remove
the differences between devices that are no fault of a port.
"""
