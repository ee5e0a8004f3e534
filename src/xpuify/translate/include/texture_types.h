// Its part of the API comes with the rest.
#pragma once

#include <cuda_runtime_api.h>
