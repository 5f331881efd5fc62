// A batch's steps must leave the heap as its operations would in their own order, whatever the
// order within each step.

#include "hw/memory/heap_batch.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cstring>
#include <random>

namespace shmemlab::test::heap_batch_cases {
namespace {

using hw::HeapBatch;
using hw::HeapOperation;
using Kind = HeapOperation::Kind;

void carry_out(const HeapOperation& operation) {
  if (operation.kind == Kind::atomic) {
    std::uint64_t word = 0;
    std::memcpy(&word, operation.heap, sizeof word);
    word = operation.atomic.applied_to(word);
    std::memcpy(operation.heap, &word, sizeof word);
    return;
  }
  const std::size_t bytes = operation.shape.block_bytes;
  for (std::size_t block = 0; block < operation.shape.blocks; ++block) {
    std::byte* heap = operation.heap + (block * operation.stride());
    std::byte* host = operation.host + (block * bytes);
    const bool writes = operation.kind == Kind::write;
    std::memcpy(writes ? heap : host, writes ? host : heap, bytes);
  }
}

/// The heap, and after it a place for each operation's other side.
std::vector<std::byte> run(unsigned seed, std::size_t heap_bytes, bool in_steps) {
  constexpr std::size_t count = 300;
  constexpr std::size_t longest = 6000;
  std::mt19937_64 random(seed);
  std::mt19937_64 shuffler(seed);
  std::vector<std::byte> memory(heap_bytes + longest + (count * longest));
  for (std::size_t at = 0; at < memory.size(); at += 7) memory[at] = static_cast<std::byte>(at / 7);
  HeapBatch batch;
  std::vector<HeapOperation> taken;
  for (std::size_t index = 0; index < count; ++index) {
    HeapOperation operation{static_cast<Kind>(random() % 3), &memory[random() % heap_bytes],
                            &memory[heap_bytes + ((index + 1) * longest)]};
    const std::size_t bytes = 1 + (random() % (random() % 4 == 0 ? longest / 6 : 16));
    operation.shape = {bytes, 1 + (random() % 3), 2 * bytes, 2 * bytes};
    if (operation.kind == Kind::atomic) {
      operation.heap -= address_of(operation.heap) % 8;
      operation.host = nullptr;
      operation.shape = {8};
      operation.atomic = {random() % 2 == 0 ? AtomicOp::add : AtomicOp::bit_xor, 8, random()};
    }
    in_steps ? batch.add(operation) : carry_out(operation);
    if (random() % 100 != 0 && index + 1 != count) continue;
    batch.take(taken);
    std::ranges::shuffle(taken, shuffler);
    std::ranges::stable_sort(taken, {}, &HeapOperation::step);
    std::ranges::for_each(taken, carry_out);
  }
  return memory;
}

TEST_CASE("operations on the same bytes keep their order") {
  for (unsigned seed = 1; seed <= 30; ++seed) {
    const std::size_t heap_bytes = std::size_t{64} << (seed % 12);
    CHECK_MESSAGE((run(seed, heap_bytes, true) == run(seed, heap_bytes, false)), "seed ", seed);
  }
}

TEST_CASE("only fences, signals and shared bytes make steps") {
  std::vector<std::uint64_t> heap(1000);
  std::uint64_t host = 0;
  HeapBatch batch;
  const auto add = [&](Kind kind, std::size_t word) {
    batch.add({kind,
               byte_at(&heap[word], 0),
               kind == Kind::atomic ? nullptr : byte_at(&host, 0),
               {8},
               {AtomicOp::add, 8, 1}});
  };
  for (std::size_t word = 1; word < 500; ++word) {
    add(Kind::write, word);
    add(Kind::atomic, 0);
    add(Kind::read, 999);
  }
  batch.fence();
  add(Kind::write, 600);
  std::vector<HeapOperation> taken;
  batch.take(taken);
  const auto in_step_of = [&](const HeapOperation& operation) {
    return std::ranges::count(taken, operation.step, &HeapOperation::step);
  };
  CHECK(taken.back().heap == byte_at(&heap[600], 0));
  CHECK(in_step_of(taken.back()) == 1);
  CHECK(in_step_of(taken.front()) + in_step_of(taken[taken.size() - 2]) + 1 == std::ssize(taken));
}

}  // namespace
}  // namespace shmemlab::test::heap_batch_cases
