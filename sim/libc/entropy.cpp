#include "sim/libc/entropy.hpp"

#include <sys/random.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <vector>

#include "sim/machine/emulated_job.hpp"
#include "sim/system/errors.hpp"
#include "sim/system/interpose.hpp"

namespace shmemlab::sim::libc {
namespace {

struct Entropy {
  Chooser source{hash_of(this_job().options.seed, this_process().rank)};
  std::vector<int> descriptors;
};

Chooser& source() { return PerProcess<Entropy>::current().source; }

}  // namespace

void fill_with_entropy(void* buffer, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes; done += sizeof(std::uint64_t)) {
    const std::uint64_t bits = source().bits();
    std::memcpy(byte_at(buffer, done), &bits, std::min(sizeof bits, bytes - done));
  }
}

bool is_entropy_device(const char* path) {
  return std::string_view(path) == "/dev/urandom" || std::string_view(path) == "/dev/random";
}

void mark_entropy_descriptor(int descriptor, bool reads_entropy) {
  if (is_entropy_descriptor(descriptor) == reads_entropy) return;
  std::vector<int>& descriptors = PerProcess<Entropy>::current().descriptors;
  if (reads_entropy) {
    descriptors.push_back(descriptor);
  } else {
    std::erase(descriptors, descriptor);
  }
}

bool is_entropy_descriptor(int descriptor) {
  const Entropy* own = PerProcess<Entropy>::if_used(this_process());
  return own != nullptr && std::ranges::count(own->descriptors, descriptor) != 0;
}

}  // namespace shmemlab::sim::libc

using namespace shmemlab::sim;
using namespace shmemlab::sim::libc;

SHMEMLAB_EXPORT ssize_t getrandom(void* buffer, std::size_t bytes, unsigned flags) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(getrandom)(buffer, bytes, flags);
  fill_with_entropy(buffer, bytes);
  return static_cast<ssize_t>(bytes);
}

SHMEMLAB_EXPORT int getentropy(void* buffer, std::size_t bytes) {
  constexpr std::size_t most_bytes = 256;
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(getentropy)(buffer, bytes);
  if (bytes > most_bytes) return fail_with(EIO);
  fill_with_entropy(buffer, bytes);
  return 0;
}

SHMEMLAB_EXPORT void arc4random_buf(void* buffer, std::size_t bytes) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(arc4random_buf)(buffer, bytes);
  fill_with_entropy(buffer, bytes);
}

SHMEMLAB_EXPORT std::uint32_t arc4random() noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(arc4random)();
  return static_cast<std::uint32_t>(source().bits());
}

SHMEMLAB_EXPORT std::uint32_t arc4random_uniform(std::uint32_t bound) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(arc4random_uniform)(bound);
  return static_cast<std::uint32_t>(source().pick(bound));
}

// std::random_device::_M_getval(), which would ask the processor.
SHMEMLAB_EXPORT unsigned _ZNSt13random_device9_M_getvalEv(void* device) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(_ZNSt13random_device9_M_getvalEv)(device);
  return static_cast<unsigned>(source().bits());
}
