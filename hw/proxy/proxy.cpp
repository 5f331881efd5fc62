#include "hw/proxy/proxy.hpp"

#include "hw/process/waiting.hpp"

namespace shmemlab::hw {

using namespace std::chrono_literals;

Proxy::Proxy(Network& network, HostAccess& access, const device::Queue& queue)
    : network_(network), access_(access), tickets_(queue.tickets), server_(network, queue) {
  thread_.start("shmemlab-proxy", [this] { run(); });
}

bool Proxy::serve_queue() {
  const bool has_taken = server_.take_commands();
  return server_.answer() || has_taken;
}

void Proxy::run() {
  // A GPU's node has cores to spare; on others, this thread shares one with the program.
  for (Backoff backoff(kernels_run_on_gpu ? 20us : 250us); !thread_.stopping();) {
    bool busy = network_.try_progress();
    if (const std::unique_lock lock(mutex_, std::try_to_lock); lock.owns_lock())
      busy = serve_queue() || busy;
    busy ? backoff.reset() : backoff.pause();
  }
}

// The commands of a kernel that has ended can be behind one that another kernel is still writing.
// A caller that the executor runs cannot wait for that, since it keeps all kernels from running.
std::uint64_t Proxy::drain(const Call& call) {
  std::uint64_t begun = 0;
  if (name_caller().empty())
    access_.copy(Aperture::CopyQueue::program, &begun, tickets_, {sizeof begun});
  std::uint64_t taken = 0;
  wait_until(
      call,
      [&] {
        const std::lock_guard lock(mutex_);
        const bool has_more = serve_queue();
        taken = server_.taken();
        return begun != 0 ? taken >= begun : !has_more;
      },
      [] { return std::string("waiting for its kernels' commands"); });
  return taken;
}

void Proxy::complete(const Call& call) {
  const std::uint64_t posted = drain(call);
  if (posted == completed_) return;
  network_.quiet(call);
  completed_ = posted;
}

}  // namespace shmemlab::hw
