// An older name under which programs ask for what cuda_runtime.h declares.
#pragma once

#include "cuda_runtime.h"
