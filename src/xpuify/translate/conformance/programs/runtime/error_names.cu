// The numbers, names and texts of the errors that programs meet.
#include "helpers.h"

int main() {
  for (const int code : {0,   1,   2,   3,   4,   9,   12,  13,  17,  20,  21,  26,  27,  35,  46,  98,  100,
                         101, 200, 209, 215, 217, 400, 401, 500, 600, 700, 701, 702, 704, 705, 710, 712, 713,
                         716, 719, 720, 800, 801, 900, 901, 902, 903, 904, 905, 906, 907, 999, 1000}) {
    printf("%d %s: %s\n", code, cudaGetErrorName((cudaError_t)code), cudaGetErrorString((cudaError_t)code));
  }
}
