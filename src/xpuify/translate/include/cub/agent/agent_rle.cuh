#pragma once

#include <xpuify/cub/begin_tickets.inc>
#include_next <cub/agent/agent_rle.cuh>
#undef blockIdx
