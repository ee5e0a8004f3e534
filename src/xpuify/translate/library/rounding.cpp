// IEEE arithmetic in any rounding mode, on integers, since SPIR-V's rounds only to nearest.
// A float travels as its bits, and its format is named by its precision: 8 (bfloat16), 11, 24 or 53.
#include "library.h"

enum class Rounding : u32 { nearest, to_zero, down, up };

namespace {

// A finite number is `digits` times 2 to the `exponent`. A 1 in the last digit may stand for anything that was lost.
struct Number {
  bool negative;
  u128 digits;
  int exponent;
  bool infinite = false, nan = false;

  bool is_zero() const { return digits == 0 && !infinite; }
  int length() const {
    return digits >> 64 ? 128 - __builtin_clzl(digits >> 64) : 64 - __builtin_clzg(u64(digits), 64);
  }

  Number with_exponent(int wanted) const {
    const int drop = wanted - exponent;
    if (drop <= 0) return {negative, drop > -128 ? digits << -drop : 0, wanted};
    const u128 kept = drop < 128 ? digits >> drop : 0;
    return {negative, kept | ((drop < 128 ? kept << drop : 0) != digits), wanted};
  }

  Number with_length(int wanted) const { return with_exponent(exponent + length() - wanted); }
};

struct Format {
  int precision;

  int exponent_bits() const { return precision == 53 ? 11 : precision == 11 ? 5 : 8; }
  int least_exponent() const { return 3 - (1 << (exponent_bits() - 1)) - precision; }
  u64 unit() const { return u64{1} << (precision - 1); }
  u64 sign() const { return unit() << exponent_bits(); }
  u64 infinity(bool negative = false) const { return (sign() - unit()) | (negative ? sign() : 0); }
  u64 nan() const { return sign() - 1; }

  Number read(u64 bits) const {
    const u64 magnitude = bits & (sign() - 1), fraction = bits & (unit() - 1);
    const int biased = magnitude >> (precision - 1);
    return {(bits & sign()) != 0, biased ? fraction | unit() : fraction, least_exponent() + (biased ? biased - 1 : 0),
            magnitude == infinity(), magnitude > infinity()};
  }

  u64 write(Number number, Rounding mode) const {
    const u64 sign_bit = number.negative ? sign() : 0;
    if (number.digits == 0) return sign_bit;
    const int natural = number.exponent + number.length() - precision;
    const int exponent = natural > least_exponent() ? natural : least_exponent();
    const u64 digits = number.with_exponent(exponent - 2).digits, rest = digits & 3;
    const bool away = mode == (number.negative ? Rounding::down : Rounding::up);
    const bool increment = mode == Rounding::nearest ? rest + (digits >> 2 & 1) > 2 : away && rest;
    const u64 biased = exponent - least_exponent();
    if (biased + 2 >= u64{1} << exponent_bits())
      return infinity(number.negative) - !(away || mode == Rounding::nearest);
    return sign_bit | (biased * unit() + (digits >> 2) + increment);
  }
};

}  // namespace

EXPORT u64 __xpuify_rounded_integer(u64 magnitude, bool negative, int precision, Rounding mode) {
  return Format{precision}.write({negative, magnitude, 0}, mode);
}

EXPORT u64 __xpuify_rounded_float(u64 bits, int from_precision, int precision, Rounding mode) {
  const Format format{precision};
  const Number number = Format{from_precision}.read(bits);
  return number.nan ? format.nan() : number.infinite ? format.infinity(number.negative) : format.write(number, mode);
}

EXPORT u64 __xpuify_rounded_fma(u64 left, u64 right, u64 addend, int precision, Rounding mode) {
  const Format format{precision};
  const Number a = format.read(left), b = format.read(right), c = format.read(addend);
  const Number product{a.negative != b.negative, u128{u64(a.digits)} * u64(b.digits), a.exponent + b.exponent};
  if (a.nan || b.nan || c.nan) return format.nan();
  if (a.infinite || b.infinite) {
    const bool invalid = a.is_zero() || b.is_zero() || (c.infinite && c.negative != product.negative);
    return invalid ? format.nan() : format.infinity(product.negative);
  }
  if (c.infinite) return addend;

  const int product_top = product.exponent + product.length(), addend_top = c.exponent + c.length();
  const int exponent =
      (c.is_zero() || (!product.is_zero() && product_top > addend_top) ? product_top : addend_top) - 120;
  const u128 x = product.with_exponent(exponent).digits, y = c.with_exponent(exponent).digits;
  if (product.negative == c.negative) return format.write({c.negative, x + y, exponent}, mode);
  const bool negative = x == y ? mode == Rounding::down : x > y ? product.negative : c.negative;
  return format.write({negative, x > y ? x - y : y - x, exponent}, mode);
}

EXPORT u64 __xpuify_rounded_divide(u64 left, u64 right, int precision, Rounding mode) {
  const Format format{precision};
  const Number a = format.read(left), b = format.read(right);
  const bool negative = a.negative != b.negative;
  if (a.nan || b.nan || (a.infinite && b.infinite) || (a.is_zero() && b.is_zero())) return format.nan();
  if (a.infinite || b.is_zero()) return format.infinity(negative);
  if (b.infinite || a.is_zero()) return format.write({negative, 0, 0}, mode);

  const Number dividend = a.with_length(60), divisor = b.with_length(60);
  const int steps = precision + 3;
  u64 remainder = dividend.digits, quotient = 0;
#pragma nounroll
  for (int step = 0; step < steps; ++step) {
    const bool fits = remainder >= u64(divisor.digits);
    quotient = 2 * quotient + fits;
    remainder = 2 * (remainder - (fits ? u64(divisor.digits) : 0));
  }
  return format.write({negative, quotient | (remainder != 0), dividend.exponent - divisor.exponent - steps + 1}, mode);
}

EXPORT u64 __xpuify_rounded_sqrt(u64 bits, int precision, Rounding mode) {
  const Format format{precision};
  const Number a = format.read(bits);
  if (a.nan || (a.negative && !a.is_zero())) return format.nan();
  if (a.infinite || a.is_zero()) return bits;

  const Number square = a.with_exponent((a.exponent + a.length() - 2 * (precision + 3)) & ~1);
  u64 root = 0;
#pragma nounroll
  for (u64 bit = u64{1} << (precision + 3); bit; bit /= 2) {
    if (u128{root | bit} * (root | bit) <= square.digits) root |= bit;
  }
  return format.write({false, root | (u128{root} * root != square.digits), square.exponent / 2}, mode);
}
