// Runs some PTX as an expression of sweep.h: %0 is the result, and %1, %2 and %3 are the operands a, b and c.
#pragma once

#include "../sweep.h"

#define PTX_AS(Result, result, operand, text)                                                                          \
  [=] {                                                                                                                \
    Result value;                                                                                                      \
    asm volatile(text : "=" result(value) : operand(a), operand(b), operand(c));                                       \
    return value;                                                                                                      \
  }()

#define PTX32(text) PTX_AS(unsigned, "r", "r", text)
#define PTX64(text) PTX_AS(Bits, "l", "l", text)
#define PTXF(text) PTX_AS(float, "f", "f", text)
