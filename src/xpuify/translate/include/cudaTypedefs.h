// CUB includes this for the driver API's function types, which it uses only with newer GPUs than xpuify reports.
#pragma once

#include <cuda.h>
