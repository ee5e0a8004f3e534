// The scalar, the pair, and their raw forms. See family.inc.

struct __align__(2) XPUIFY_RAW(XPUIFY_ONE) {
  unsigned short x;
};

struct __align__(4) XPUIFY_RAW(XPUIFY_TWO) {
  unsigned short x, y;
};

// Calls define(type, the word for it in conversions' names) for each integer type that converts both ways.
#define XPUIFY_EACH_INTEGER(define)                                                                                    \
  define(short, short) define(unsigned short, ushort) define(int, int) define(unsigned, uint) define(long, ll)         \
      define(unsigned long, ull) define(long long, ll) define(unsigned long long, ull)

#define XPUIFY_DECLARE_CONVERSIONS(Number, ...)                                                                        \
  XPUIFY_MEMBER inline XPUIFY_ONE(Number x);                                                                           \
  XPUIFY_MEMBER inline operator Number() const;                                                                        \
  XPUIFY_MEMBER XPUIFY_ONE& operator=(Number x) { return *this = XPUIFY_ONE(x); }

struct XPUIFY_OTHER;

struct __align__(2) XPUIFY_ONE {
 private:
  typedef XPUIFY_RAW(XPUIFY_ONE) Raw;

 protected:
  // libcu++ reaches this by its name.
  unsigned short __x;

 public:
  XPUIFY_ONE() = default;
  XPUIFY_MEMBER constexpr XPUIFY_ONE(const Raw& raw) : __x(raw.x) {}
  XPUIFY_MEMBER operator Raw() const { return Raw{__x}; }
  XPUIFY_MEMBER operator Raw() const volatile { return Raw{__x}; }
  XPUIFY_MEMBER XPUIFY_ONE& operator=(const Raw& raw) { return __x = raw.x, *this; }
  XPUIFY_MEMBER void operator=(const Raw& raw) volatile { __x = raw.x; }
  XPUIFY_MEMBER void operator=(const volatile Raw& raw) volatile { __x = raw.x; }

#ifdef XPUIFY_CONVERTS
  XPUIFY_DECLARE_CONVERSIONS(float, )
  XPUIFY_EACH_INTEGER(XPUIFY_DECLARE_CONVERSIONS)
  XPUIFY_MEMBER inline XPUIFY_ONE(double x);
  XPUIFY_MEMBER inline explicit XPUIFY_ONE(XPUIFY_OTHER x);
  XPUIFY_MEMBER XPUIFY_ONE& operator=(double x) { return *this = XPUIFY_ONE(x); }
  XPUIFY_MEMBER inline operator signed char() const;
  XPUIFY_MEMBER inline operator unsigned char() const;
  XPUIFY_MEMBER operator char() const { return char(-1) < 0 ? operator signed char() : operator unsigned char(); }
  XPUIFY_MEMBER constexpr operator bool() const { return (__x & 0x7fff) != 0; }
#endif
};

#undef XPUIFY_DECLARE_CONVERSIONS

struct __align__(4) XPUIFY_TWO {
 private:
  typedef XPUIFY_RAW(XPUIFY_ONE) RawOne;
  typedef XPUIFY_RAW(XPUIFY_TWO) Raw;

 public:
  XPUIFY_ONE x, y;

  XPUIFY_TWO() = default;
  XPUIFY_MEMBER constexpr XPUIFY_TWO(const XPUIFY_ONE& x, const XPUIFY_ONE& y) : x(x), y(y) {}
  XPUIFY_MEMBER constexpr XPUIFY_TWO(const Raw& raw) : x(RawOne{raw.x}), y(RawOne{raw.y}) {}
  XPUIFY_MEMBER operator Raw() const { return Raw{x.operator RawOne().x, y.operator RawOne().x}; }
};
