// Arithmetic on the halves and bytes of a word.
#include "../sweep.h"

#define BOTH(X, name) X(name##2(a, b)) X(name##4(a, b))

#define CASES(X)                                                                                                       \
  BOTH(X, __vadd) BOTH(X, __vaddss) BOTH(X, __vaddus) BOTH(X, __vsub) BOTH(X, __vsubss) BOTH(X, __vsubus)              \
  BOTH(X, __vavgs) BOTH(X, __vavgu) BOTH(X, __vhaddu)                                                                  \
  BOTH(X, __vabsdiffs) BOTH(X, __vabsdiffu) BOTH(X, __vsads) BOTH(X, __vsadu)                                          \
  X(__vabs2(a)) X(__vabs4(a)) X(__vabsss2(a)) X(__vabsss4(a))                                                          \
  X(__vneg2(a)) X(__vneg4(a)) X(__vnegss2(a)) X(__vnegss4(a))

SWEEP(unsigned)
