// The transport interface for kernels: loads and stores for near PEs, the queue for the others. All
// contexts share it, so a fence or a quiet covers them all.
#pragma once

#include "hw/device/active_lanes.hpp"
#include "hw/device/queue.hpp"

namespace shmemlab::device {

/// Returns the record's number plus one, or zero if its place is taken.
SHMEMLAB_KERNEL_CODE unsigned begin_long_wait(Call call, Awaited awaited, std::uint64_t wanted);
SHMEMLAB_KERNEL_CODE void end_long_wait(unsigned record);
/// Makes an atomic on a near PE's heap, past its AtomicGuard. It releases and acquires.
SHMEMLAB_KERNEL_CODE std::uint64_t apply_guarded(Remote word, Atomic atomic);

class Transport {
 public:
  SHMEMLAB_KERNEL_CODE explicit Transport(const Call& call) : call_(call) {}
  SHMEMLAB_KERNEL_CODE ~Transport() {
    if (long_wait_ != 0) end_long_wait(long_wait_);
  }
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;

  /// Null for a far PE.
  SHMEMLAB_KERNEL_CODE static std::byte* direct_pointer(Remote remote) {
    const auto pe = static_cast<int>(remote.pe);
    const auto neighbour = static_cast<unsigned>(pe - state.first_neighbour);
    const bool listed =
        remote.at.segment < Segment::first_static && neighbour < State::max_neighbours;
    std::byte* base = listed ? state.neighbours[neighbour] : area_of(remote.at.segment).copies[pe];
    // The caller's own private memory may lie below its heap.
    return base != nullptr ? base + static_cast<std::ptrdiff_t>(offset_of(remote.at)) : nullptr;
  }

  /// For near PEs only.
  SHMEMLAB_KERNEL_CODE static Arrays arrays_at(Triplet pes, Symmetric at) {
    return {area_of(at.segment).copies + pes.start, static_cast<unsigned>(pes.size), pes.stride,
            offset_of(at)};
  }

  SHMEMLAB_KERNEL_CODE static void* local(Symmetric at) {
    return area_of(at.segment).base + offset_of(at);
  }

  /// The teams' flags need no guard: a word's writers are all near, or all far.
  SHMEMLAB_KERNEL_CODE static bool is_guarded(Remote word) {
    return state.guards_atomics && word.at.segment == Segment::heap &&
           word.at.offset < state.heap.bytes;
  }

  SHMEMLAB_KERNEL_CODE static bool is_word(const Shape& shape) {
    return shape.blocks == 1 && platform::is_word(nullptr, shape.block_bytes);
  }

  /// Each thread of the group must call these.
  SHMEMLAB_KERNEL_CODE static void put(Remote dest, const void* source, const Shape& shape,
                                       Completion completion, const ThreadGroup& threads = {}) {
    std::byte* near = direct_pointer(dest);
    if (is_word(shape)) {
      if (threads.rank() == 0) put_word(near, dest, source, shape.block_bytes);
    } else if (near == nullptr) {
      queue::put(threads, dest, source, shape, completion);
    } else {
      copy(threads.part(), near, source, shape);
    }
  }

  SHMEMLAB_KERNEL_CODE static void get(void* dest, Remote source, const Shape& shape,
                                       Completion completion, const ThreadGroup& threads = {}) {
    const std::byte* near = direct_pointer(source);
    if (is_word(shape) && (near != nullptr || completion == Completion::blocking)) {
      if (threads.rank() == 0) get_word(dest, near, source, shape.block_bytes);
      platform::let_others_run();
    } else if (near == nullptr) {
      queue::get(threads, dest, source, shape, completion);
    } else {
      platform::acquire();  // Past the cache, so that a loop of gets sees a change.
      copy(threads.part(), dest, near, shape);
      platform::let_others_run();
    }
  }

  SHMEMLAB_KERNEL_CODE static std::uint64_t exchange(Remote word, const Atomic& atomic) {
    const std::uint64_t old = apply(word, atomic, true);
    platform::let_others_run();
    return old;
  }

  SHMEMLAB_KERNEL_CODE static void post(Remote word, const Atomic& atomic) {
    apply(word, atomic, false);
  }

  SHMEMLAB_KERNEL_CODE static void fence() {
    platform::release();
    if (state.has_far_pes) queue::fence();
  }

  SHMEMLAB_KERNEL_CODE static void quiet(bool settles = false) {
    platform::full_fence();
    if (state.has_far_pes) queue::quiet(settles);
  }

  SHMEMLAB_KERNEL_CODE static std::uint64_t load(const void* address, std::size_t bytes) {
    return platform::acquire_word(address, bytes);
  }

  SHMEMLAB_KERNEL_CODE void await_change(const Awaited& awaited) const {
    constexpr unsigned turns_of_a_short_wait = 512;
    if (++turns_ % turns_of_a_short_wait == 0 && long_wait_ == 0) note_long_wait(awaited);
    platform::pause();
  }
  SHMEMLAB_KERNEL_CODE static void wait_ended() {}
  SHMEMLAB_KERNEL_CODE static void tested(const Condition& /*condition*/) {
    platform::let_others_run();
  }

 private:
  SHMEMLAB_KERNEL_CODE static const Area& area_of(Segment segment) {
    if (!has_statics || segment < Segment::first_static) return state.heap;
    return state
        .statics[static_cast<unsigned>(segment) - static_cast<unsigned>(Segment::first_static)];
  }

  SHMEMLAB_KERNEL_CODE static std::size_t offset_of(Symmetric at) {
    return at.segment == Segment::device_scratch ? state.heap.bytes + at.offset : at.offset;
  }

  // The rare paths take a word by value, or the caller would have to keep it in memory.

  SHMEMLAB_KERNEL_CODE static void put_word(std::byte* near, Remote dest, const void* source,
                                            std::size_t bytes) {
    visit_word(bytes, [&]<class Word>(Word word) {
      word = platform::load_own<Word>(source);
      if (near == nullptr) return queue::put_word(dest, word, sizeof word);
      if (!platform::is_word(near, sizeof word)) return store_misaligned(near, word, sizeof word);
      platform::store_relaxed(reinterpret_cast<Word*>(near), word);
    });
  }

  SHMEMLAB_KERNEL_CODE static void get_word(void* dest, const std::byte* near, Remote source,
                                            std::size_t bytes) {
    visit_word(bytes, [&]<class Word>(Word word) {
      if (near == nullptr) {
        word = static_cast<Word>(queue::get_word(source, sizeof word));
      } else if (!platform::is_word(near, sizeof word)) {
        word = static_cast<Word>(load_misaligned(near, sizeof word));
      } else {
        word = platform::load_acquire(reinterpret_cast<const Word*>(near));
      }
      platform::store_own(dest, word);
    });
  }

  /// A wave's equal additions to one word become one.
  SHMEMLAB_KERNEL_CODE static std::uint64_t apply(Remote word, Atomic atomic, bool fetches) {
    const ActiveLanes lanes =
        atomic.op == AtomicOp::add ? ActiveLanes::in(word, atomic) : ActiveLanes();
    const std::uint64_t before_mine = lanes.rank() * atomic.operand;
    atomic.operand *= lanes.size();
    lanes.converge();
    std::uint64_t old = lanes.rank() == 0 ? apply_alone(word, atomic, fetches) : 0;
    if (!fetches) return lanes.converge(), 0;
    old = lanes.share(old) + before_mine;
    return atomic.bytes == 8 ? old : static_cast<std::uint32_t>(old);
  }

  SHMEMLAB_KERNEL_CODE static std::uint64_t apply_alone(Remote word, const Atomic& atomic,
                                                        bool fetches) {
    std::byte* near = direct_pointer(word);
    if (near != nullptr && is_guarded(word)) return apply_guarded(word, atomic);
    if (atomic.op != AtomicOp::fetch) platform::release();
    if (near == nullptr) return queue::apply(word, atomic, fetches);
    // A store does not hold up the caller's next load, as an exchange does.
    if (atomic.op == AtomicOp::set && !fetches)
      return platform::put_words(near, atomic.operand, 0, atomic.bytes), 0;
    const std::uint64_t old = platform::modify(near, atomic);
    if (fetches) platform::acquire();
    return old;
  }

  SHMEMLAB_KERNEL_CODE static void copy(Share share, void* dest, const void* source,
                                        const Shape& shape) {
    using platform::Wide;
    const std::size_t bytes = shape.block_bytes;
    // With a unit for each thread at most, a call would cost more than the copy.
    if (shape.blocks == 1 && bytes <= share.size * sizeof(Wide) &&
        (address_of(dest) | address_of(source) | bytes) % sizeof(Wide) == 0) {
      if (share.rank * sizeof(Wide) < bytes)
        static_cast<Wide*>(dest)[share.rank] = static_cast<const Wide*>(source)[share.rank];
    } else if (shape.blocks == 1) {
      copy_bytes(share, byte_at(dest, 0), byte_at(source, 0), shape.block_bytes);
    } else {
      copy_blocks(share, byte_at(dest, 0), byte_at(source, 0), shape);
    }
  }

  /// Copies what the host needs, so that nothing of the caller's has to be in memory.
  SHMEMLAB_KERNEL_CODE void note_long_wait(const Awaited& awaited) const {
    const Condition& all = awaited.condition;
    const Condition one{
        .variables = all.element(awaited.index), .type = all.type, .comparison = all.comparison};
    long_wait_ =
        begin_long_wait(call_, {one, awaited.purpose, awaited.peer}, all.wanted(awaited.index));
  }

  Call call_;
  mutable unsigned turns_ = 0;
  mutable unsigned long_wait_ = 0;
};

/// The transport as the threads of one call use it. Their transfers end in a barrier.
struct GroupTransport {
  ThreadGroup threads;

  /// `signal` may be null.
  SHMEMLAB_KERNEL_CODE void put(Remote dest, const void* source, const Shape& shape,
                                Completion completion, const Signal* signal) const {
    Transport::put(dest, source, shape, completion, threads);
    threads.converge();
    // The proxy keeps an atomic behind the earlier puts to its target, and a near one releases.
    if (signal == nullptr || threads.rank() != 0) return;
    // The queue has released before any put but a word's.
    if (Transport::direct_pointer(dest) == nullptr && !Transport::is_word(shape))
      return static_cast<void>(queue::apply({dest.pe, signal->at}, signal->update, false));
    post({dest.pe, signal->at}, signal->update);
  }
  SHMEMLAB_KERNEL_CODE void get(void* dest, Remote source, const Shape& shape,
                                Completion completion) const {
    Transport::get(dest, source, shape, completion, threads);
    threads.converge();
  }
  SHMEMLAB_KERNEL_CODE static std::uint64_t exchange(Remote word, const Atomic& atomic) {
    return Transport::exchange(word, atomic);
  }
  SHMEMLAB_KERNEL_CODE static void post(Remote word, const Atomic& atomic) {
    Transport::post(word, atomic);
  }
  SHMEMLAB_KERNEL_CODE static void fence() { Transport::fence(); }
  SHMEMLAB_KERNEL_CODE static void quiet() { Transport::quiet(); }
};

}  // namespace shmemlab::device
