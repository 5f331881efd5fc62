// Writes kernels at random, and works out what a wave in lock-step makes of them.
//
// The reference shares nothing with the plugin. It interprets the statements as they are nested,
// with a mask of active lanes. The kernels avoid what a card leaves open: the order of a branch's
// arms, of a call's targets, and of the lanes within one store.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace shmemlab::test {

struct RandomKernels {
  /// A HIP program that prints a line for each kernel. `-DEXCHANGE=volatile` suits a compiler that
  /// knows nothing of lock-step.
  std::string source;
  /// What it must print with waves of that size.
  std::function<std::string(unsigned wave_size)> output;
};

RandomKernels random_kernels(std::uint64_t seed, unsigned count);

}  // namespace shmemlab::test
