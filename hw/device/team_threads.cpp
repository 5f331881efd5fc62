#include "hw/device/team_threads.hpp"

namespace shmemlab::device {

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void await_peer(Call call, const void* words,
                                                       const void* seen, Scalar type,
                                                       unsigned count, WorldPe peer) {
  const std::size_t bytes = type == Scalar::uint32 ? 4 : 8;
  const Transport transport(call);
  SHMEMLAB_ROLLED
  for (std::size_t offset = 0;; offset = offset + bytes == count * bytes ? 0 : offset + bytes) {
    if (Transport::load(byte_at(words, offset), bytes) !=
        algorithms::load_unit(byte_at(seen, offset), bytes))
      return;
    transport.await_change(
        {{words, 1, nullptr, type, Comparison::ne, seen}, Awaited::Purpose::peer, peer});
  }
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void TeamThreads::await_long(Call call,
                                                                    const std::uint64_t* word,
                                                                    std::uint64_t seen,
                                                                    WorldPe peer) {
  await_peer(call, word, &seen, Scalar::uint64, 1, peer);
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE std::byte* take_staging() {
  for (unsigned number = 0;; number = (number + 1) % Staging::buffers) {
    if (platform::apply(&state.counters->staging_claims[number], {AtomicOp::set, 8, 1}) == 0) {
      platform::acquire();
      return state.staging + (number * Staging::bytes);
    }
    platform::rest();
  }
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE std::uint64_t TeamThreads::exchange(Remote word,
                                                                           Atomic atomic) {
  return Transport::exchange(word, atomic);
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void TeamThreads::move(ThreadGroup threads, bool puts,
                                                              Remote remote, void* own, Shape shape,
                                                              Completion completion) {
  if (puts) {
    Transport::put(remote, own, shape, completion, threads);
  } else {
    Transport::get(own, remote, shape, completion, threads);
  }
}

}  // namespace shmemlab::device
