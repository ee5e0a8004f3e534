#pragma once

#include <xpuify/cub/begin_tickets.inc>
#include_next <cub/agent/agent_reduce_by_key.cuh>
#undef blockIdx
