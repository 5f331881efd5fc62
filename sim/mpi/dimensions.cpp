// MPI_Dims_create, which programs use to lay out their own grids.

#include <algorithm>
#include <vector>

#include "sim/mpi/invocation.hpp"

namespace shmemlab::sim::mpi {
namespace {

constexpr Fault bad_dimensions{Rule::bad_argument, MPI_ERR_DIMS};

std::vector<int> divisors_of(int number) {
  std::vector<int> divisors;
  for (int small = 1; small <= number / small; ++small) {
    if (number % small != 0) continue;
    divisors.push_back(small);
    if (small != number / small) divisors.push_back(number / small);
  }
  std::ranges::sort(divisors);
  return divisors;
}

/// Writes `number` as falling factors, none above `largest`, each as small as it can be.
bool factorize(int number, int largest, std::span<const int> divisors, std::span<int> factors) {
  if (number == 1) std::ranges::fill(factors, 1);
  if (number == 1 || factors.empty()) return number == 1;
  for (const int factor : divisors.subspan(1)) {
    if (factor > largest) break;
    factors.front() = factor;
    if (number % factor == 0 && factorize(number / factor, factor, divisors, factors.subspan(1))) {
      return true;
    }
  }
  return false;
}

void create_dimensions(const Invocation& call, int nodes, std::span<int> dimensions) {
  if (nodes < 1) fail(call, bad_dimensions, "nnodes is {}, which is not positive", nodes);
  int rest = nodes;
  for (const int given : dimensions) {
    if (given < 0 || (given != 0 && rest % given != 0)) {
      fail(call, bad_dimensions, "a dimension of {} does not fit {} nodes", given, nodes);
    }
    rest /= std::max(given, 1);
  }
  std::vector<int> factors(static_cast<std::size_t>(std::ranges::count(dimensions, 0)));
  if (!factorize(rest, rest, divisors_of(rest), factors)) {
    fail(call, bad_dimensions, "the dimensions hold {} nodes, not {}", nodes / rest, nodes);
  }
  auto next = factors.begin();
  for (int& dimension : dimensions) {
    if (dimension == 0) dimension = *next++;
  }
}

}  // namespace

SHMEMLAB_MPI(_Dims_create, (int nodes, int count, int* dimensions),
             create_dimensions(call, nodes, array_of(call, dimensions, count, "dims")))

}  // namespace shmemlab::sim::mpi
