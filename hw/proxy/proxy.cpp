#include "hw/proxy/proxy.hpp"

#include "hw/process/waiting.hpp"

namespace shmemlab::hw {

using namespace std::chrono_literals;

Proxy::Proxy(Network& network, std::span<device::Slot> queue)
    : network_(network), server_(network, queue) {
  thread_.start("shmemlab-proxy", [this] { run(); });
}

void Proxy::run() {
  // A GPU's node has cores to spare; on others, this thread shares one with the program.
  for (Backoff backoff(kernels_run_on_gpu ? 20us : 250us); !thread_.stopping();) {
    bool busy = network_.try_progress();
    if (const std::unique_lock lock(mutex_, std::try_to_lock); lock.owns_lock()) {
      busy = server_.take_commands() || busy;
      busy = server_.answer() || busy;
    }
    busy ? backoff.reset() : backoff.pause();
  }
}

std::uint64_t Proxy::drain() {
  const std::lock_guard lock(mutex_);
  server_.take_commands();
  return server_.taken();
}

void Proxy::complete(const Call& call) {
  const std::uint64_t posted = drain();
  if (posted == completed_) return;
  network_.quiet(call);
  completed_ = posted;
}

}  // namespace shmemlab::hw
