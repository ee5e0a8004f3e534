"""What torch.xpu.get_device_properties answers."""

import uuid
from dataclasses import dataclass

from xpuify.catalog.gpus import Gpu

# Xe cores, vector engines in each, and bits of memory bus, for one device. From Intel's published specifications.
SHAPES = {
    "a770": (32, 16, 256),
    "b580": (20, 8, 192),
    "b60": (20, 8, 192),
    "b70": (32, 8, 256),
    "max1550": (64, 8, 4096),
    "140v": (8, 8, 128),
    "b390": (12, 8, 128),
}


@dataclass(frozen=True)
class DeviceProperties:
    name: str
    device_id: int
    uuid: uuid.UUID
    total_memory: int
    local_mem_size: int
    memory_bus_width: int
    gpu_subslice_count: int
    gpu_eu_count: int
    max_compute_units: int
    max_work_group_size: int
    max_num_sub_groups: int
    sub_group_sizes: list[int]
    is_integrated_gpu: bool
    has_fp64: bool
    has_subgroup_2d_block_io: bool
    has_subgroup_matrix_multiply_accumulate_tensor_float32: bool
    has_subgroup_matrix_multiply_accumulate: bool = True
    has_bfloat16_conversions: bool = True
    has_fp16: bool = True
    has_atomic64: bool = True
    vendor: str = "Intel(R) Corporation"
    platform_name: str = "xpuify rehearsal, on the CPU"
    type: str = "gpu"
    # There is no driver, and the catalog has no figure for the rest.
    driver_version: str = "0.0.0"
    version: str = "0.0.0"
    architecture: int = 0
    memory_clock_rate: int = 0
    last_level_cache_size: int = 0


def properties_of(gpu: Gpu, index: int) -> DeviceProperties:
    cores, engines, bus_width = SHAPES[gpu.key]
    is_alchemist = gpu.ocloc.startswith("acm")
    return DeviceProperties(
        name=f"{gpu.name} (rehearsal)",
        device_id=gpu.pci_id,
        uuid=uuid.UUID(int=gpu.pci_id << 16 | index),
        total_memory=gpu.memory_gib << 30,
        local_mem_size=gpu.local_memory_kib << 10,
        memory_bus_width=bus_width,
        gpu_subslice_count=cores,
        gpu_eu_count=cores * engines,
        max_compute_units=cores * engines,
        max_work_group_size=gpu.max_work_group_size,
        max_num_sub_groups=gpu.max_work_group_size // min(gpu.sub_group_sizes),
        sub_group_sizes=gpu.sub_group_sizes,
        is_integrated_gpu=gpu.integrated,
        has_fp64=gpu.fp64,
        has_subgroup_2d_block_io=not is_alchemist,
        has_subgroup_matrix_multiply_accumulate_tensor_float32=not is_alchemist,
    )
