#pragma once

#include <xpuify/cub/begin_tickets.inc>
#include_next <cub/agent/agent_three_way_partition.cuh>
#undef blockIdx
