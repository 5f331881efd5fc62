#include "hw/device/queue.hpp"

#include "hw/device/active_lanes.hpp"

namespace shmemlab::device::queue {
namespace {

using Kind = Command::Kind;
using Phase = Slot::Phase;

/// What goes to the proxy in the slot itself, and where what comes back in it is to go.
struct Payload {
  const std::byte* out = nullptr;
  std::byte* back = nullptr;
  unsigned bytes = 0;
};

SHMEMLAB_KERNEL_CODE void pass_turn(Slot& slot, std::uint64_t ticket, Phase phase) {
  platform::release();
  platform::store_relaxed(&slot.turn, Slot::turn_of(ticket, phase));
}

SHMEMLAB_KERNEL_CODE std::uint64_t count_up(std::uint64_t& counter) {
  return platform::modify<std::uint64_t>(&counter, AtomicOp::add, 1, 0);
}

/// Those far back in the line wait in the GPU's own memory: all their reads of the ring would jam
/// the bus, which the proxy's copies need too.
SHMEMLAB_KERNEL_CODE bool is_far_back(std::uint64_t ticket) {
  constexpr std::uint64_t front = 256;
  return ticket >= platform::load_relaxed(&state.counters->posted) + front;
}

/// One loop does all the waiting, since a lane may need a slot that another of its wave has yet to
/// fill or free.
[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void submit(const Command& command, Payload payload = {}) {
  const std::uint64_t ticket = count_up(state.counters->tickets);
  Slot& slot = state.slots[ticket & (state.slot_count - 1)];
  Phase awaited = Phase::free;
  bool done = false;
  do {
    if (done || is_far_back(ticket) ||
        platform::load_acquire(&slot.turn) != Slot::turn_of(ticket, awaited)) {
      platform::rest();
    } else if (awaited == Phase::free) {
      slot.command = command;
      if (payload.out != nullptr) copy_few(slot.payload, payload.out, payload.bytes);
      pass_turn(slot, ticket, Phase::posted);
      count_up(state.counters->posted);
      awaited = Phase::answered;
      done = !command.awaited;
    } else {
      if (payload.back != nullptr) copy_few(payload.back, slot.payload, payload.bytes);
      pass_turn(slot, ticket + state.slot_count, Phase::free);
      done = true;
    }
  } while (platform::any_in_step(!done));
}

SHMEMLAB_KERNEL_CODE void move_in_slot(Kind kind, Remote remote, std::byte* own, unsigned bytes) {
  const bool puts = kind == Kind::put;
  submit({kind, !puts, remote, nullptr, {bytes}},
         {puts ? own : nullptr, puts ? nullptr : own, bytes});
}

/// Returns the buffer's number plus one, or zero if it is taken. `attempt` picks the buffer.
SHMEMLAB_KERNEL_CODE unsigned try_claim_bounce_buffer(unsigned attempt) {
  const auto number =
      static_cast<unsigned>((platform::group() + platform::thread() + attempt) % bounce_buffers);
  std::uint64_t* claim = &state.counters->bounce_claims[number];
  if (platform::load_relaxed(claim) != 0 || platform::apply(claim, {AtomicOp::set, 8, 1}) != 0)
    return 0;
  platform::acquire();
  return number + 1;
}

/// A transfer of data that the proxy must not touch where it is, through a pinned buffer. A kernel
/// needs its own registers and those of all that it may call, or it spills in its own loops. So the
/// state is in memory, and each step is a function that needs few.
struct Bounce {
  ThreadGroup threads;
  Kind kind;
  Remote remote;
  std::byte* own;
  ChunkCursor cursor;
  unsigned attempts = 0;
  unsigned claim = 0;  ///< The buffer's number plus one, or zero.

  [[nodiscard]] SHMEMLAB_KERNEL_CODE std::byte* buffer() const {
    return state.bounce + ((claim - 1) * chunk_bytes);
  }

  [[gnu::noinline]] SHMEMLAB_KERNEL_CODE void copy_chunk() const {
    constexpr unsigned piece_bytes = 32;
    const bool puts = kind == Kind::put;
    const Chunk chunk = cursor.chunk();
    const auto block_bytes = static_cast<unsigned>(chunk.shape.block_bytes);
    const unsigned pieces = (block_bytes + piece_bytes - 1) / piece_bytes;
    const auto all_pieces = static_cast<unsigned>(pieces * chunk.shape.blocks);
    std::byte* const start = own + (puts ? chunk.source_offset : chunk.dest_offset);
    const std::size_t stride = puts ? chunk.shape.source_stride : chunk.shape.dest_stride;
    SHMEMLAB_ROLLED
    for (unsigned piece = threads.rank(); piece < all_pieces; piece += threads.size()) {
      const unsigned block = piece / pieces;
      const unsigned offset = (piece % pieces) * piece_bytes;
      std::byte* const mine = start + (block * stride) + offset;
      std::byte* const packed = buffer() + (std::size_t{block} * block_bytes) + offset;
      copy_few(puts ? packed : mine, puts ? mine : packed,
               static_cast<unsigned>(at_most(block_bytes - offset, piece_bytes)));
    }
  }

  [[gnu::noinline]] SHMEMLAB_KERNEL_CODE void submit_chunk() const {
    const bool puts = kind == Kind::put;
    const Chunk chunk = cursor.chunk();
    const Remote at{remote.pe, remote.at + (puts ? chunk.dest_offset : chunk.source_offset)};
    submit({kind, true, at, buffer(), puts ? unpacking(chunk.shape) : packing(chunk.shape)});
  }

  SHMEMLAB_KERNEL_CODE void move_chunks() {
    SHMEMLAB_ROLLED
    for (; !cursor.at_end(); cursor.advance()) {
      if (kind == Kind::put) copy_chunk();
      threads.converge();
      if (threads.rank() == 0) submit_chunk();
      threads.converge();
      if (kind == Kind::get) copy_chunk();
      threads.converge();
    }
  }

  /// All has moved when this returns. One loop claims, uses and frees the buffer, since a lane may
  /// need one that another of its wave has.
  [[gnu::noinline]] SHMEMLAB_KERNEL_CODE void run() {
    do {
      if (!cursor.at_end()) {
        claim = static_cast<unsigned>(
            threads.share(threads.rank() == 0 ? try_claim_bounce_buffer(attempts++) : 0));
      }
      if (claim == 0 || cursor.at_end()) {
        platform::rest();
      } else {
        move_chunks();
        if (threads.rank() == 0)
          platform::apply(&state.counters->bounce_claims[claim - 1], {AtomicOp::set, 8, 0});
      }
    } while (platform::any_in_step(!cursor.at_end()));
  }
};

/// Only the heap's region is coherent with the host while a kernel runs.
SHMEMLAB_KERNEL_CODE bool proxy_reaches(const void* address) {
  return address_of(address) - address_of(state.heap.base) < state.region_bytes;
}

SHMEMLAB_KERNEL_CODE bool fits_slot(const Shape& shape) {
  return shape.blocks == 1 && shape.block_bytes <= Slot::payload_bytes;
}

/// The lanes whose words go in one slot. The first of them posts it.
struct Row {
  static constexpr unsigned longest = Slot::payload_bytes / sizeof(std::uint64_t);

  SHMEMLAB_KERNEL_CODE explicit Row(const ActiveLanes& lanes)
      : place(lanes.rank() % longest),
        first(lanes.rank() - place),
        length(static_cast<unsigned>(at_most(lanes.size() - first, longest))),
        turns(static_cast<unsigned>(at_most(lanes.size(), longest))) {}

  unsigned place;
  unsigned first;
  unsigned length;
  unsigned turns;  ///< Of a loop that passes words round, which all rows must make together.
};

/// One command serves all lanes that are here.
SHMEMLAB_KERNEL_CODE void submit_once(const ActiveLanes& lanes, const Command& command) {
  lanes.meet();
  if (lanes.rank() == 0) submit(command);
  lanes.meet();
}

}  // namespace

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void put(ThreadGroup threads, Remote dest,
                                                const void* source, Shape shape,
                                                Completion completion) {
  auto* own = static_cast<std::byte*>(const_cast<void*>(source));
  if (!fits_slot(shape) && !proxy_reaches(own))
    return Bounce{threads, Kind::put, dest, own, ChunkCursor(shape)}.run();
  if (threads.rank() != 0) return;
  if (fits_slot(shape)) return move_in_slot(Kind::put, dest, own, shape.block_bytes);
  submit({Kind::put, completion == Completion::blocking, dest, own, shape});
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void get(ThreadGroup threads, void* dest, Remote source,
                                                Shape shape, Completion completion) {
  auto* own = static_cast<std::byte*>(dest);
  if (!fits_slot(shape) && !proxy_reaches(own))
    return Bounce{threads, Kind::get, source, own, ChunkCursor(shape)}.run();
  if (threads.rank() != 0) return;
  const bool blocks = completion == Completion::blocking;
  if (fits_slot(shape) && (blocks || !proxy_reaches(own)))
    return move_in_slot(Kind::get, source, own, shape.block_bytes);
  submit({Kind::get, blocks, source, own, shape});
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void put_word(Remote dest, std::uint64_t word,
                                                     std::size_t bytes) {
  const ActiveLanes lanes = ActiveLanes::side_by_side(dest, bytes);
  const Row row(lanes);
  alignas(16) std::byte words[Slot::payload_bytes];
  SHMEMLAB_ROLLED
  for (unsigned k = 0; k < row.turns; ++k) {
    const std::uint64_t other = lanes.value_of(row.first + (k < row.length ? k : 0), word);
    visit_word(bytes, [&]<class Word>(Word) {
      platform::store_own(words + (k * bytes), static_cast<Word>(other));
    });
  }
  lanes.meet();
  if (row.place == 0) move_in_slot(Kind::put, dest, words, row.length * bytes);
  lanes.meet();
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE std::uint64_t get_word(Remote source, std::size_t bytes) {
  const ActiveLanes lanes = ActiveLanes::side_by_side(source, bytes);
  const Row row(lanes);
  alignas(16) std::byte words[Slot::payload_bytes]{};
  lanes.meet();
  if (row.place == 0) move_in_slot(Kind::get, source, words, row.length * bytes);
  lanes.meet();
  std::uint64_t word = 0;
  SHMEMLAB_ROLLED
  for (unsigned k = 0; k < row.turns; ++k) {
    const std::uint64_t fetched =
        lanes.value_of(row.first, visit_word(bytes, [&]<class Word>(Word) -> std::uint64_t {
                         return platform::load_own<Word>(words + (k * bytes));
                       }));
    if (k == row.place) word = fetched;
  }
  return word;
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE std::uint64_t apply(Remote word, Atomic atomic,
                                                           bool awaited) {
  std::uint64_t old = 0;
  submit({.kind = Kind::atomic, .awaited = awaited, .remote = word, .atomic = atomic},
         {nullptr, reinterpret_cast<std::byte*>(&old), atomic.bytes});
  return old;
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void fence() {
  submit_once(ActiveLanes::all(), {Kind::fence});
}
[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void quiet() {
  submit_once(ActiveLanes::all(), {Kind::quiet, true});
}

}  // namespace shmemlab::device::queue
