#include "hw/device/queue.hpp"

#include "hw/device/active_lanes.hpp"
#include "hw/device/ring.hpp"
#include "src/backend/limits.hpp"

namespace shmemlab::device::queue {
namespace {

using Kind = Command::Kind;
using Data = Command::Data;

SHMEMLAB_KERNEL_CODE Command command_for(Kind kind, Data data, bool awaited, Remote remote,
                                         std::size_t block_bytes, std::uint64_t first_word = 0,
                                         std::uint64_t second_word = 0) {
  return {.kind = kind,
          .data = data,
          .awaited = awaited,
          .pe = remote.pe,
          .segment = remote.at.segment,
          .offset = remote.at.offset,
          .block_bytes = block_bytes,
          .words = {first_word, second_word}};
}

SHMEMLAB_KERNEL_CODE bool has_room(std::uint64_t ticket, unsigned slots) {
  const Queue& queue = state.queue;
  const std::uint64_t end = ticket + slots;
  return end <= queue.size +
                    freed_slots(*queue.freed, state.counters->known_freed, queue.size, ticket, end);
}

/// The pauses stay a small part of the wait. Without them, many threads' looks would jam the bus.
SHMEMLAB_KERNEL_CODE void back_off(unsigned looks) {
  constexpr unsigned looks_a_rest = 8;
  constexpr unsigned most_rests = 64;
  if (looks < looks_a_rest) return platform::pause();
  platform::rest(static_cast<unsigned>(at_most(looks / looks_a_rest * 2, most_rests)));
}

struct Submitted {
  std::uint64_t ticket;
  std::uint64_t word;  ///< The answer's, for the first of the threads.
};

/// Posts a command for the threads. All call `move(payload)` if the command has one: before a put,
/// or after a get.
///
/// One loop does all the waiting, since a lane may need a slot that another of its wave has yet to
/// fill or free.
template <class Threads, class Move>
[[gnu::always_inline]] SHMEMLAB_KERNEL_CODE inline Submitted submit(const Threads& threads,
                                                                    const Command& command,
                                                                    const Move& move) {
  const bool leads = threads.rank() == 0;
  const unsigned slots = Queue::slots_for(command);
  // A thread that is late may be waiting for a command of its own, which must not come after this.
  threads.converge();
  const std::uint64_t ticket = threads.share(
      leads ? platform::modify<std::uint64_t>(platform::in_global_memory(state.queue.tickets),
                                              AtomicOp::add, slots, 0)
            : 0);
  Slot<Command>& slot = state.queue.slot(ticket);
  const auto move_payload = [&](Kind kind) {
    if (command.data != Data::in_payload || command.kind != kind) return;
    move(state.queue.payload(ticket));
    threads.converge();
    if (leads) platform::release();
  };
  const auto is_answered = [&](Answer& answer) {
    if (!slot.answer.read(answer)) return false;
    platform::acquire();
    return true;
  };
  Answer answer;
  bool posted = false;
  bool done = false;
  unsigned looks = 0;
  do {
    if (done ||
        threads.share(leads && (posted ? is_answered(answer) : has_room(ticket, slots))) == 0) {
      back_off(++looks);
    } else if (!posted) {
      move_payload(Kind::put);
      if (leads) slot.request.write(command);
      posted = true;
      done = !command.awaited;
    } else {
      move_payload(Kind::get);
      if (leads) slot.answer.clear();
      done = true;
    }
  } while (platform::any_in_step(!done));
  return {ticket, answer.word};
}

/// For a command without a payload.
[[gnu::noinline]] SHMEMLAB_KERNEL_CODE Submitted submit_alone(Command command) {
  if (command.data == Data::in_payload) __builtin_unreachable();
  return submit(ThreadGroup(), command, [](std::byte* /*payload*/) {});
}

/// The later commands of all threads wait while one is being filled, so each has a bound.
SHMEMLAB_KERNEL_CODE std::size_t longest_payload(const ThreadGroup& threads) {
  return at_most(std::size_t{threads.size()} * platform::threads_a_worker() * kib,
                 state.queue.longest_payload());
}

/// Whether the proxy is to move the data where it lies. Only the heap's region is coherent with the
/// host while a kernel runs, and a short copy is cheaper here than there.
SHMEMLAB_KERNEL_CODE bool stays_in_heap(const ThreadGroup& threads, const void* own,
                                        const Shape& shape, bool must_not_wait) {
  return shape.blocks == 1 && address_of(own) - address_of(state.heap.base) < state.region_bytes &&
         (must_not_wait ||
          shape.block_bytes > at_most(longest_payload(threads), limits::longest_copy));
}

/// A transfer that the threads copy to or from payloads, a chunk at a time. A kernel needs its own
/// registers and those of all that it may call, or it spills in its own loops. So the state is in
/// memory, and each step is a function that needs few.
struct Chunks {
  ThreadGroup threads;
  bool puts;
  Remote remote;
  std::byte* own;
  ChunkCursor cursor;
  Command command;

  [[gnu::noinline]] SHMEMLAB_KERNEL_CODE void describe_chunk() {
    const Chunk chunk = cursor.chunk();
    const Shape& shape = chunk.shape;
    command = command_for(puts ? Kind::put : Kind::get, Data::in_payload, !puts,
                          {remote.pe, remote.at + (puts ? chunk.dest_offset : chunk.source_offset)},
                          shape.block_bytes, shape.blocks,
                          puts ? shape.dest_stride : shape.source_stride);
  }

  [[gnu::noinline]] SHMEMLAB_KERNEL_CODE void copy_chunk(std::byte* payload) const {
    constexpr unsigned piece_bytes = 32;
    const Chunk chunk = cursor.chunk();
    const auto block_bytes = static_cast<unsigned>(chunk.shape.block_bytes);
    std::byte* const start = own + (puts ? chunk.source_offset : chunk.dest_offset);
    if (chunk.shape.blocks == 1)
      return copy_bytes(threads.part(), puts ? payload : start, puts ? start : payload,
                        block_bytes);
    const unsigned pieces = (block_bytes + piece_bytes - 1) / piece_bytes;
    const auto all_pieces = static_cast<unsigned>(pieces * chunk.shape.blocks);
    const std::size_t stride = puts ? chunk.shape.source_stride : chunk.shape.dest_stride;
    SHMEMLAB_ROLLED
    for (unsigned piece = threads.rank(); piece < all_pieces; piece += threads.size()) {
      const unsigned block = piece / pieces;
      const unsigned offset = (piece % pieces) * piece_bytes;
      std::byte* const mine = start + (block * stride) + offset;
      std::byte* const packed = payload + (std::size_t{block} * block_bytes) + offset;
      copy_few(puts ? packed : mine, puts ? mine : packed,
               static_cast<unsigned>(at_most(block_bytes - offset, piece_bytes)));
    }
  }

  [[gnu::noinline]] SHMEMLAB_KERNEL_CODE void run() {
    SHMEMLAB_ROLLED
    for (; !cursor.at_end(); cursor.advance()) {
      describe_chunk();
      submit(threads, command, [&](std::byte* payload) { copy_chunk(payload); });
    }
  }
};

SHMEMLAB_KERNEL_CODE void transfer(const ThreadGroup& threads, bool puts, Remote remote,
                                   std::byte* own, const Shape& shape, Completion completion) {
  const bool blocks = completion == Completion::blocking;
  if (!stays_in_heap(threads, own, shape, !puts && !blocks))
    return Chunks{threads, puts, remote, own, ChunkCursor(shape, longest_payload(threads)), {}}
        .run();
  threads.converge();
  if (threads.rank() != 0) return;
  platform::release();
  submit_alone(command_for(puts ? Kind::put : Kind::get, Data::in_heap, blocks, remote,
                           shape.block_bytes, address_of(own)));
}

/// Moves a word for each of the lanes, which are side by side. Returns the caller's.
[[gnu::noinline]] SHMEMLAB_KERNEL_CODE std::uint64_t move_row(ActiveLanes lanes, bool puts,
                                                              Remote remote, std::uint64_t word,
                                                              unsigned bytes) {
  submit(lanes,
         command_for(puts ? Kind::put : Kind::get, Data::in_payload, !puts, remote,
                     std::size_t{lanes.size()} * bytes, 1),
         [&](std::byte* payload) {
           visit_word(bytes, [&]<class Word>(Word) {
             Word* mine = reinterpret_cast<Word*>(payload) + lanes.rank();
             if (puts) *mine = static_cast<Word>(word);
             if (!puts) word = *mine;
           });
         });
  return word;
}

SHMEMLAB_KERNEL_CODE std::uint64_t move_word(bool puts, Remote remote, std::uint64_t word,
                                             std::size_t bytes) {
  const ActiveLanes lanes = ActiveLanes::side_by_side(remote, bytes);
  if (!lanes.alone() || !fits_request(remote.at.offset, {bytes}, puts))
    return move_row(lanes, puts, remote, word, static_cast<unsigned>(bytes));
  return submit_alone(
             command_for(puts ? Kind::put : Kind::get, Data::in_slot, !puts, remote, bytes, word))
      .word;
}

/// One command serves all lanes that are here, and none is needed if nothing is under way.
SHMEMLAB_KERNEL_CODE void submit_once(Kind kind, bool settles) {
  const ActiveLanes lanes = ActiveLanes::all();
  std::uint64_t* settled = &state.counters->settled_tickets;
  lanes.converge();
  if (lanes.rank() == 0 &&
      platform::load_relaxed(state.queue.tickets) != platform::load_acquire(settled)) {
    const std::uint64_t ticket =
        submit_alone({.kind = kind, .awaited = kind == Kind::quiet}).ticket;
    if (settles) platform::apply(settled, {AtomicOp::set, 8, ticket + 1});
  }
  lanes.converge();
}

}  // namespace

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void put(ThreadGroup threads, Remote dest,
                                                const void* source, Shape shape,
                                                Completion completion) {
  transfer(threads, true, dest, byte_at(const_cast<void*>(source), 0), shape, completion);
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void get(ThreadGroup threads, void* dest, Remote source,
                                                Shape shape, Completion completion) {
  transfer(threads, false, source, byte_at(dest, 0), shape, completion);
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void put_word(Remote dest, std::uint64_t word,
                                                     std::size_t bytes) {
  move_word(true, dest, word, bytes);
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE std::uint64_t get_word(Remote source, std::size_t bytes) {
  return move_word(false, source, 0, bytes);
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void put_pair(Remote dest, std::uint64_t low,
                                                     std::uint64_t high) {
  submit_alone(command_for(Kind::put, Data::in_slot, false, dest, 2 * sizeof low, low, high));
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE std::uint64_t apply(Remote word, Atomic atomic,
                                                           bool awaited) {
  Command command = command_for(Kind::atomic, Data::in_slot, awaited, word, atomic.bytes,
                                atomic.operand, atomic.expected);
  command.op = atomic.op;
  return submit_alone(command).word;
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void signal(Remote word, std::uint64_t amount,
                                                   std::size_t bytes) {
  Command command = command_for(Kind::atomic, Data::in_slot, false, word, bytes, amount);
  command.op = AtomicOp::add;
  const std::uint64_t ticket = submit_alone(command).ticket;
  platform::modify(platform::in_global_memory(&state.counters->settled_tickets),
                   AtomicOp::compare_swap, ticket + 1, ticket);
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void fence() { submit_once(Kind::fence, false); }
[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void quiet(bool settles) {
  submit_once(Kind::quiet, settles);
}

}  // namespace shmemlab::device::queue
