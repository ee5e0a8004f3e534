"""Which operators the shim serves, and how each differs from the plain case."""

from collections.abc import Set
from enum import IntEnum

import torch

from xpuify.catalog import fallbacks
from xpuify.rehearsal.shim import native


class Trait(IntEnum):
    METADATA = 1  # Touches no element, so the CPU's kernel serves as it is. Views are found from their schemas.
    ALLOCATES = 2  # Launches nothing.
    COPIES = 4  # May cross devices.
    HOST_INDICES = 8  # Takes indices that are on the CPU.
    WAITS = 16  # The host needs a value, so it waits for the stream.
    FALLS_BACK = 32
    FALLS_BACK_UNBATCHED = 64
    UPDATES_STATISTICS = 128  # Writes `running_mean` and `running_var` in training, which its schema does not say.


TRAITS = {
    Trait.METADATA: "is_set_to resize_ set_",
    Trait.ALLOCATES: "_efficientzerotensor empty empty_strided",
    Trait.COPIES: "copy_",
    Trait.HOST_INDICES: "_index_put_impl_ index",
    Trait.UPDATES_STATISTICS: "native_batch_norm",
    Trait.WAITS: "_local_scalar_dense _unique _unique2 bincount equal masked_select nonzero repeat_interleave "
    "unique_consecutive unique_dim unique_dim_consecutive",
}

# These have no CPU kernel of their own, yet choose one by device, and a build without XPU has none to choose.
RUN_WHOLE = ["aten::convolution", "aten::_convolution", "aten::convolution_backward", "aten::copy_"]


def serve(namespace: str, skipping: Set[str] = frozenset()) -> None:
    """Give each operator that has a CPU kernel an XPU kernel. The rest are composed of those, as on a card."""
    traits = {f"aten::{name}": trait for trait, names in TRAITS.items() for name in names.split()}
    traits |= dict.fromkeys(fallbacks.cpu_fallbacks(torch.__version__), Trait.FALLS_BACK)
    traits |= dict.fromkeys(fallbacks.unbatched_cpu_fallbacks(torch.__version__), Trait.FALLS_BACK_UNBATCHED)
    missing = fallbacks.missing_operators(torch.__version__)

    for operator in [*torch._C._dispatch_get_registrations_for_dispatch_key("CPU"), *RUN_WHOLE]:
        name, _, overload = operator.partition(".")
        if name.startswith(f"{namespace}::") and operator not in skipping and name not in missing:
            native.rehearsal_serve(name.encode(), overload.encode(), traits.get(name, 0))
