#pragma once

#include <xpuify/cub/begin_tickets.inc>
#include_next <cub/agent/agent_scan_by_key.cuh>
#undef blockIdx
