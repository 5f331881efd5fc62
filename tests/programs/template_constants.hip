// A template's constant with padding, which two of its functions use, beside a kernel in nested
// namespaces.

#include <hip/hip_runtime.h>

#include <cstdio>

struct Site {
  const char* name = nullptr;
  const void* address = nullptr;
  char kind = 0;
  bool on_device = false;
};

struct Printer {
  static void print(const Site& site) { std::puts(site.name); }
};

template <class Output>
struct Logger {
  void begin() { output.print(site); }
  void end() { output.print(site); }

  Output& output;
  static constexpr Site site{"logged"};
};

namespace solver {
namespace {
__global__ void give_up() { abort(); }
}  // namespace
}  // namespace solver

int main(int argc, char** /*argv*/) {
  Printer printer;
  Logger<Printer> logger{printer};
  logger.begin();
  logger.end();
  if (argc > 1) solver::give_up<<<1, 1>>>();
  return hipDeviceSynchronize();
}
