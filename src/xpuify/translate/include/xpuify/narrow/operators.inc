// C++ operators, which a program may turn off in order to define its own, as PyTorch does. See family.inc.

#define XPUIFY_ARITHMETIC(Type, symbol, function)                                                                      \
  XPUIFY_MEMBER inline Type operator symbol(const Type& a, const Type& b) { return function(a, b); }                   \
  XPUIFY_MEMBER inline Type& operator symbol##=(Type& a, const Type& b) { return a = function(a, b); }

#define XPUIFY_STEP(Type, symbol, one)                                                                                 \
  XPUIFY_MEMBER inline Type& operator symbol##symbol(Type& a) { return a = a symbol one; }                             \
  XPUIFY_MEMBER inline Type operator symbol##symbol(Type& a, int) {                                                    \
    Type before = a;                                                                                                   \
    a = a symbol one;                                                                                                  \
    return before;                                                                                                     \
  }

// `two` ends the names of a pair's functions, and `both` begins those of its comparisons.
#define XPUIFY_OPERATORS(Type, two, both, divide, one)                                                                 \
  XPUIFY_ARITHMETIC(Type, +, __hadd##two)                                                                              \
  XPUIFY_ARITHMETIC(Type, -, __hsub##two)                                                                              \
  XPUIFY_ARITHMETIC(Type, *, __hmul##two)                                                                              \
  XPUIFY_ARITHMETIC(Type, /, divide)                                                                                   \
  XPUIFY_STEP(Type, +, one)                                                                                            \
  XPUIFY_STEP(Type, -, one)                                                                                            \
  XPUIFY_MEMBER inline Type operator+(const Type& a) { return a; }                                                     \
  XPUIFY_MEMBER inline Type operator-(const Type& a) { return __hneg##two(a); }                                        \
  XPUIFY_MEMBER inline bool operator==(const Type& a, const Type& b) { return both##eq##two(a, b); }                   \
  XPUIFY_MEMBER inline bool operator!=(const Type& a, const Type& b) { return both##neu##two(a, b); }                  \
  XPUIFY_MEMBER inline bool operator<(const Type& a, const Type& b) { return both##lt##two(a, b); }                    \
  XPUIFY_MEMBER inline bool operator<=(const Type& a, const Type& b) { return both##le##two(a, b); }                   \
  XPUIFY_MEMBER inline bool operator>(const Type& a, const Type& b) { return both##gt##two(a, b); }                    \
  XPUIFY_MEMBER inline bool operator>=(const Type& a, const Type& b) { return both##ge##two(a, b); }

#ifdef XPUIFY_ONE_OPERATORS
XPUIFY_OPERATORS(XPUIFY_ONE, , __h, __hdiv, XPUIFY_NARROW(1.0f))
#endif
#ifdef XPUIFY_TWO_OPERATORS
XPUIFY_OPERATORS(XPUIFY_TWO, 2, __hb, __h2div, XPUIFY_NAME(__float2, 2_rn)(1.0f))
#endif

#undef XPUIFY_ARITHMETIC
#undef XPUIFY_STEP
#undef XPUIFY_OPERATORS
