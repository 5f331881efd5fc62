// One PE of a real backend, as a PE of the emulator: the device library's state, and a proxy
// thread.
#pragma once

#include <hip/hip_runtime.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <rocshmem/rocshmem.hpp>

#include "hw/device/library.hpp"
#include "hw/proxy/queue_server.hpp"
#include "src/collectives/scratch.hpp"
#include "tests/programs/transport/network.hpp"

#define REQUIRE(...) \
  ((__VA_ARGS__) ? void() : (printf("%s:%d: %s\n", __FILE__, __LINE__, #__VA_ARGS__), abort()))

namespace transport_test {

/// Beside the world, each PE is in a team of its own.
inline constexpr TeamHandle own_team{2};

template <class T>
T* pinned(std::size_t count = 1) {
  T* memory = nullptr;
  REQUIRE(hipHostMalloc(&memory, count * sizeof(T)) == hipSuccess);
  return memory;
}

class RealPe {
 public:
  static constexpr std::size_t heap_bytes = 256 * kib;

  /// The others on the caller's node are near, and the rest far.
  explicit RealPe(int pes_per_node) {
    constexpr std::size_t teams = 2;
    constexpr std::size_t coherent_offset = heap_bytes + algorithms::scratch_offset(teams);
    state.me = rocshmem::rocshmem_my_pe();
    state.size = rocshmem::rocshmem_n_pes();
    state.region_bytes = coherent_offset + sizeof(device::CoherentData);
    auto* region = static_cast<std::byte*>(rocshmem::rocshmem_align(4 * kib, state.region_bytes));
    REQUIRE(hipMemset(region, 0, coherent_offset + offsetof(device::CoherentData, staging)) ==
            hipSuccess);
    auto* coherent = reinterpret_cast<device::CoherentData*>(region + coherent_offset);
    state.first_neighbour = state.me / pes_per_node * pes_per_node;
    auto** copies = pinned<std::byte*>(state.size);
    for (int near = 0; near < pes_per_node; ++near) {
      state.neighbours[near] = copies[state.first_neighbour + near] =
          static_cast<std::byte*>(rocshmem::rocshmem_ptr(region, state.first_neighbour + near));
    }
    state.heap = {region, heap_bytes, copies};
    state.guard_offset = coherent_offset;
    auto* table = pinned<device::Team>(teams);
    table[slot_of(own_team)] = {own_team, {state.me, 1, 1}, 0};
    state.teams = table;
    state.team_slots = teams;
    state.context_limit = 4;
    state.counters = pinned<device::Counters>();
    state.mailbox = pinned<device::Mailbox>();
    device::Queue& queue = state.queue;
    queue.size = 4;  // So that threads wait for slots, and the ring wraps round.
    queue.slots = pinned<device::Slot<device::Command>>(queue.size);
    queue.payloads = pinned<std::byte>(queue.all_payload_bytes());
    queue.freed = pinned<std::uint64_t>();
    queue.tickets = &coherent->queue_tickets;
    state.guards_atomics = state.has_far_pes = pes_per_node < state.size;
    state.staging = coherent->staging;
    state.tuning.node_size = pes_per_node;
    state.tuning.far_eager_bytes = 8;
    if (state.has_far_pes) proxy_ = std::thread([this, coherent] { serve(coherent->guard); });
  }

  ~RealPe() {
    REQUIRE(hipDeviceSynchronize() == hipSuccess);
    rocshmem::rocshmem_barrier_all();
    stopping_ = true;
    if (proxy_.joinable()) proxy_.join();
  }
  RealPe(const RealPe&) = delete;
  RealPe& operator=(const RealPe&) = delete;

  /// Gives the device library its state. It is collective, and returns the heap.
  template <class Heap>
  Heap* start() const {
    static_assert(sizeof(Heap) <= heap_bytes);
    REQUIRE(hipMemcpyToSymbol(HIP_SYMBOL(device::state), &state, sizeof state) == hipSuccess);
    REQUIRE(hipDeviceSynchronize() == hipSuccess);
    rocshmem::rocshmem_barrier_all();
    return reinterpret_cast<Heap*>(state.heap.base);
  }

  device::State state;

 private:
  void serve(device::AtomicGuard& guard) {
    Network network(state.heap.base, heap_bytes, guard, state.size);
    hw::QueueServer server(network, state.queue);
    while (!stopping_) {
      network.progress();
      server.take_commands();
      server.answer();
    }
  }

  std::atomic<bool> stopping_ = false;
  std::thread proxy_;
};

}  // namespace transport_test
