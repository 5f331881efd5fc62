/* What the plugin could slow: loops over global arrays, and small functions that use globals. */
#include <stdint.h>
#include <stdio.h>

enum { side = 400, limit = 1 << 22 };

static double left[side][side], right[side][side], product[side][side];
static char composite[limit];
static uint64_t state = 1;

__attribute__((noinline)) static uint64_t next(void) {
  state ^= state << 13;
  state ^= state >> 7;
  return state ^= state << 17;
}

static void multiply(void) {
  for (int i = 0; i < side; ++i) {
    for (int k = 0; k < side; ++k) {
      for (int j = 0; j < side; ++j) product[i][j] += left[i][k] * right[k][j];
    }
  }
}

static int count_primes(void) {
  int primes = 0;
  for (long n = 2; n < limit; ++n) {
    if (composite[n]) continue;
    ++primes;
    for (long multiple = n * n; multiple < limit; multiple += n) composite[multiple] = 1;
  }
  return primes;
}

int main(void) {
  uint64_t sum = 0;
  for (int round = 0; round < 20; ++round) {
    for (int i = 0; i < side * side; ++i) {
      left[i / side][i % side] = (double)(next() % 10);
      right[i / side][i % side] = (double)(next() % 10);
    }
    multiply();
    sum += (uint64_t)count_primes();
    for (int i = 0; i < 5000000; ++i) sum += next();
  }
  printf("%llu %f\n", (unsigned long long)sum, product[1][2]);
  return 0;
}
