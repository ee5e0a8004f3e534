// CUDA C++ has the built-in variables already; programs include this for the sake of their editors.
#pragma once

#include "vector_types.h"
