// The same as cuda_pipeline_primitives.h, under the name that programs more often use.
#pragma once

#include "cuda_pipeline_primitives.h"
