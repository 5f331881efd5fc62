// The threads of a kernel that make a collective; see algorithms::HostThread.
#pragma once

#include "hw/device/transport.hpp"
#include "src/collectives/threads.hpp"

namespace shmemlab::device {

/// Returns when one of the words is not as it was seen. The host can tell who is awaited.
SHMEMLAB_KERNEL_CODE void await_peer(Call call, const void* words, const void* seen, Scalar type,
                                     unsigned count, WorldPe peer);
/// Each of the results gets the fold of the inputs, and may be one of them.
SHMEMLAB_KERNEL_CODE void combine_arrays(Share share, ReduceOp op, Scalar type, Arrays results,
                                         Arrays inputs, std::size_t bytes);
SHMEMLAB_KERNEL_CODE std::byte* take_staging();

class TeamThreads : public ThreadGroup {
 public:
  static constexpr bool are_many = true;
  static constexpr unsigned fold_width = Staging::inputs;
  static_assert(Staging::bytes == fold_width * algorithms::piece_bytes);

  /// Each flagged word goes at once.
  class Outbox {
   public:
    SHMEMLAB_KERNEL_CODE explicit Outbox(const TeamThreads& /*threads*/) {}

    SHMEMLAB_KERNEL_CODE static void send(Remote to, algorithms::FlaggedWord flagged) {
      auto* near = reinterpret_cast<std::uint64_t*>(direct_pointer(to));
      if (near == nullptr) return queue::put_pair(to, flagged.halves[0], flagged.halves[1]);
      platform::store_pair(near, flagged.halves[0], flagged.halves[1]);
    }
    SHMEMLAB_KERNEL_CODE static void flush() {}
  };

  SHMEMLAB_KERNEL_CODE TeamThreads(const Call& call, Scope scope)
      : ThreadGroup(scope), call_(call) {}

  SHMEMLAB_KERNEL_CODE TeamThreads(const Call& call, Share share)
      : ThreadGroup(share), call_(call) {}

  SHMEMLAB_KERNEL_CODE static const algorithms::Tuning& tuning() { return state.tuning; }

  /// Has some of the threads call `copy(some, index)` for each index. Copies to near PEs are made
  /// side by side, so that their latencies overlap and all links are busy.
  template <class Copy>
  SHMEMLAB_KERNEL_CODE void share_out(int count, bool are_near, const Copy& copy) const {
    constexpr unsigned least_each = 32;
    TeamThreads some = *this;
    unsigned part = 0;
    unsigned parts = 1;
    if (are_near && count > 1 && size() > least_each) {
      const auto fair = static_cast<unsigned>(align_down(size() / count, least_each));
      const unsigned each = fair != 0 ? fair : least_each;
      some = {call_, Share{rank() % each, each}};
      part = rank() / each;
      parts = size() / each;
    }
    SHMEMLAB_ROLLED
    for (auto index = static_cast<int>(part); part < parts && index < count;
         index += static_cast<int>(parts))
      copy(some, index);
  }

  SHMEMLAB_KERNEL_CODE void put(Remote dest, const void* source, const Shape& shape) const {
    move(*this, true, dest, const_cast<void*>(source), shape, Completion::nbi);
  }
  SHMEMLAB_KERNEL_CODE void get(void* dest, Remote source, const Shape& shape,
                                Completion completion) const {
    move(*this, false, source, dest, shape, completion);
  }
  /// The proxy keeps an atomic behind the puts to its target.
  SHMEMLAB_KERNEL_CODE void put_with_signal(Remote dest, const void* source, const Shape& shape,
                                            Symmetric word, std::uint32_t amount) const {
    put(dest, source, shape);
    converge();
    if (rank() != 0) return;
    release();
    signal({dest.pe, word}, amount);
  }
  SHMEMLAB_KERNEL_CODE void clear(Remote bank, unsigned words) const {
    SHMEMLAB_ROLLED
    for (unsigned word = rank(); word < words; word += size())
      platform::store_relaxed(static_cast<std::uint32_t*>(local(bank.at)) + word, 0U);
  }
  SHMEMLAB_KERNEL_CODE void combine(ReduceOp op, Scalar type, std::byte* result,
                                    const std::byte* const* inputs, unsigned count,
                                    std::size_t bytes) const {
    combine_arrays(part(), op, type, {&result}, {inputs, count}, bytes);
  }
  /// Folds a place of some near PEs into a place of others.
  SHMEMLAB_KERNEL_CODE void fold_near(ReduceOp op, Scalar type, Triplet dest_pes, Symmetric dest,
                                      Triplet source_pes, Symmetric source,
                                      std::size_t bytes) const {
    combine_arrays(part(), op, type, Transport::arrays_at(dest_pes, dest),
                   Transport::arrays_at(source_pes, source), bytes);
  }
  [[nodiscard]] SHMEMLAB_KERNEL_CODE std::byte* borrow(std::size_t /*bytes*/) const {
    return reinterpret_cast<std::byte*>(share(rank() == 0 ? address_of(take_staging()) : 0));
  }
  SHMEMLAB_KERNEL_CODE void give_back(std::byte* buffer) const {
    if (rank() != 0) return;
    platform::apply(&state.counters->staging_claims[(buffer - state.staging) / Staging::bytes],
                    {AtomicOp::set, 8, 0});
  }

  SHMEMLAB_KERNEL_CODE static void* local(Symmetric at) { return Transport::local(at); }
  SHMEMLAB_KERNEL_CODE static std::byte* direct_pointer(Remote remote) {
    return Transport::direct_pointer(remote);
  }
  /// Without far PEs, the release of the next signal is all that a quiet would do.
  SHMEMLAB_KERNEL_CODE static void complete() {
    if (state.has_far_pes) Transport::quiet(true);
  }
  SHMEMLAB_KERNEL_CODE static void release() { platform::release(); }
  SHMEMLAB_KERNEL_CODE static void acquire() { platform::acquire(); }

  template <class Word>
  SHMEMLAB_KERNEL_CODE static void signal(Remote word, Word amount) {
    std::byte* near = direct_pointer(word);
    if (near == nullptr) {
      queue::signal(word, amount, sizeof amount);
    } else if (Transport::is_guarded(word)) {
      apply_guarded(word, {AtomicOp::add, sizeof amount, amount});
    } else {
      platform::modify<Word>(platform::in_global_memory(reinterpret_cast<Word*>(near)),
                             AtomicOp::add, amount, 0);
    }
  }
  SHMEMLAB_KERNEL_CODE static std::uint64_t exchange(Remote word, Atomic atomic);

  template <class Word>
  SHMEMLAB_KERNEL_CODE static Word peek(const Word* word) {
    return platform::load_relaxed(word);
  }
  SHMEMLAB_KERNEL_CODE void await_any(const std::uint32_t* words, const std::uint32_t* seen,
                                      unsigned count, WorldPe peer) const {
    if (!spins()) await_peer(call_, words, seen, Scalar::uint32, count, peer);
  }
  SHMEMLAB_KERNEL_CODE void await(const std::uint64_t* word, std::uint64_t seen,
                                  WorldPe peer) const {
    if (!spins()) await_long(call_, word, seen, peer);
  }

  SHMEMLAB_KERNEL_CODE static void reads(const void* /*memory*/, std::size_t /*bytes*/) {}
  SHMEMLAB_KERNEL_CODE static void writes(const void* /*memory*/, std::size_t /*bytes*/) {}

 private:
  SHMEMLAB_KERNEL_CODE static void move(ThreadGroup threads, bool puts, Remote remote, void* own,
                                        Shape shape, Completion completion);
  SHMEMLAB_KERNEL_CODE static void await_long(Call call, const std::uint64_t* word,
                                              std::uint64_t seen, WorldPe peer);

  /// Most waits end within a few turns, which cost no call.
  SHMEMLAB_KERNEL_CODE bool spins() const {
    constexpr unsigned short_turns = 256;
    platform::pause();
    return ++turns_ % short_turns != 0;
  }

  Call call_;
  mutable unsigned turns_ = 0;
};

}  // namespace shmemlab::device
