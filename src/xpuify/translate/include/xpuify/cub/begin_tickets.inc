// Until `#undef blockIdx`, a block's index is its ticket. What must keep the real one is included first.
#include <cub/agent/single_pass_scan_operators.cuh>
#include <cub/util_device.cuh>
#include <cub/util_vsmem.cuh>

#include "tickets.h"

#ifdef XPUIFY_TICKETS
#define blockIdx (::__xpuify::BlockInTurn{})
#endif
