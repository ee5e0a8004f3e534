// The CUDA runtime API, for C and C++. xpuify's runtime serves it on SYCL.
#pragma once

// Helper headers test for these to learn which API is in use.
#define __CUDA_RUNTIME_API_H__
#define __DRIVER_TYPES_H__

#include <xpuify/api/copies.h>
#include <xpuify/api/devices.h>
#include <xpuify/api/errors.h>
#include <xpuify/api/graphs.h>
#include <xpuify/api/launch.h>
#include <xpuify/api/memory.h>
#include <xpuify/api/refused.h>
#include <xpuify/api/streams.h>
#include <xpuify/api/symbols.h>
#include <xpuify/api/textures.h>
