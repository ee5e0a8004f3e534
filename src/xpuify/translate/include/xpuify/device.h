// What CUDA C++ offers with no #include. cuda_runtime.h includes this first, before any standard header.
#pragma once

#include <host_defines.h>
#include <vector_functions.h>
#include <vector_types.h>

#include "device/builtin_variables.h"

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <new>
