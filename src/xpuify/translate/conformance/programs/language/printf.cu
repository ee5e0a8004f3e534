// printf's conversions, flags and widths, and strings that are chosen or built at run time.
// needs: fp64
#include "../check.h"

__global__ void greet(int number, float real, const char* text) {
  char built[4] = {'a', char('a' + number % 26), 'c', 0};
  printf("plain, with 100%% of its text\n");
  printf("%d %5i|%-5u|%05x %#o %+d %c\n", -number, number, number, number, number, number, 'A' + number % 26);
  printf("%lld %llu %lx %hd\n", -1ll << 40, ~0ull, 0xfeedfacecafeul, short(-number));
  printf("%f %.2f %10.3e %g %G %a\n", real, real, real, real * 1e-9f, 1e20, 0.75);
  printf("%s, %8s|%-8s|%.2s %s\n", text, number > 0 ? "plus" : "minus", built, "literal", "");
  for (int i = 0; i < 3; i++) printf(i % 2 ? "odd %d\n" : "even %d\n", i);
}

int main() {
  Buffer<char> text(16);
  strcpy(text, "from the host");
  printf("before\n");
  greet<<<1, 1>>>(42, 3.14159f, text);
  finish();
  printf("after\n");
}
