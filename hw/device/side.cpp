// Compiles the rules for kernels, and picks the algorithm for each of their collectives.

#include "hw/device/side.hpp"

#include "src/api/device_rules.hpp"

namespace shmemlab {
namespace device {
namespace {

using KernelSide = Side<Call>;
using rules::Exchange;

// A short collective takes about as long as its instructions do, so these keep clear of the stack:
// each thread would write its own copy of a Collective to the GPU's memory. They take the Exchange
// in registers, and each checks it again.

template <CollectiveKind kind>
[[gnu::noinline]] SHMEMLAB_KERNEL_CODE bool run_if_short(KernelSide side, Exchange exchange) {
  return algorithms::run_if_short(TeamThreads(side.call, exchange.scope),
                                  rules::checked(side, exchange, kind), exchange.bytes());
}

template <CollectiveKind kind>
[[gnu::noinline]] SHMEMLAB_KERNEL_CODE bool run_if_plain(KernelSide side, Exchange exchange) {
  return algorithms::run_if_plain(TeamThreads(side.call, exchange.scope),
                                  rules::checked(side, exchange, kind));
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void run_long(KernelSide side, Exchange exchange) {
  const TeamThreads threads(side.call, exchange.scope);
  const Collective c = rules::checked(side, exchange, exchange.kind);
  if (c.kind == CollectiveKind::reduce_scatter) return algorithms::reduce_scatter(threads, c);
  algorithms::run_long(threads, c);
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE KernelSide::Ticket begin_exchange_record(KernelSide side,
                                                                                Exchange exchange,
                                                                                TeamHandle team) {
  return rules::begin_collective_record(side, exchange.scope,
                                        rules::checked(side, exchange, exchange.kind), team);
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void end_exchange_record(KernelSide side,
                                                                KernelSide::Ticket ticket,
                                                                Exchange exchange) {
  rules::end_collective_record(side, ticket, exchange.scope,
                               rules::checked(side, exchange, exchange.kind));
}

}  // namespace
}  // namespace device

template <CollectiveKind kind>
SHMEMLAB_KERNEL_CODE void Side<device::Call>::exchange(const rules::Exchange& exchange,
                                                       TeamHandle team) const {
  using Kind = CollectiveKind;
  const Ticket ticket =
      is_traced() ? device::begin_exchange_record(*this, exchange, team) : Ticket{};
  bool is_done = false;
  if constexpr (kind != Kind::reduce_scatter) {
    is_done = algorithms::may_go_eagerly(kind, exchange.bytes(), device::state.tuning) &&
              device::run_if_short<kind>(*this, exchange);
    is_done = is_done || device::run_if_plain<kind>(*this, exchange);
  }
  if (!is_done) device::run_long(*this, exchange);
  if (is_traced()) device::end_exchange_record(*this, ticket, exchange);
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void Side<device::Call>::alltoallv(
    Scope scope, const Collective& c) const {
  algorithms::alltoallv(device::TeamThreads(call, scope), c);
}

// A GPU compiler's host pass must not compile them.
#if defined(__HIP_DEVICE_COMPILE__) || defined(__CUDA_ARCH__) || \
    !(defined(__HIP__) || defined(__CUDACC__))
SHMEMLAB_INSTANTIATE_THREAD_CALLS(device::Call)
SHMEMLAB_INSTANTIATE_GROUP_CALLS(device::Call)
namespace roc {
SHMEMLAB_INSTANTIATE_DEVICE_CALLS(device::Call)
}
#endif

}  // namespace shmemlab
