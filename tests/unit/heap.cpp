#include "src/backend/heap.hpp"

#include <iterator>
#include <map>

#include "tests/unit/property.hpp"

namespace shmemlab::test {
namespace {

using Size = std::size_t;

constexpr Call call{"test", nullptr};
constexpr Size quota = 1U << 16U;
constexpr Heap::Layout layout{
    .quota = quota, .span = 4 * quota, .max_red_zone = 256, .quarantine = 4};

/// Offset to size.
using Blocks = std::map<Size, Size>;

void allocate_one(Heap& heap, Blocks& live) {
  const Size bytes = draw<Size>(1, Size{1} << draw(0, 15));
  const Size alignment = Size{1} << draw(0, 12);
  const Size used = heap.used();
  const Heap::Block* block = heap.allocate(call, bytes, alignment);
  if (block == nullptr) return RC_ASSERT(heap.used() == used);
  RC_ASSERT(used + bytes <= quota);
  RC_ASSERT(block->offset % alignment == Size{0});
  RC_ASSERT(live.emplace(block->offset, bytes).second);
}

void free_one(Heap& heap, Blocks& live) {
  const auto victim = std::next(live.begin(), draw<std::ptrdiff_t>(0, std::ssize(live) - 1));
  heap.deallocate(call, victim->first);
  const Heap::Block* remains = heap.find(victim->first);
  RC_ASSERT(remains != nullptr);
  RC_ASSERT(!remains->live());
  live.erase(victim);
}

void check_blocks(const Heap& heap, const Blocks& live) {
  Size end = 0;
  for (const auto& [offset, bytes] : live) {
    RC_ASSERT(offset > end);  // Strictly: a red zone lies between.
    end = offset + bytes;
    const Heap::Block* block = heap.find(end - 1);
    RC_ASSERT(block != nullptr);
    RC_ASSERT((block->live() && block->offset == offset && block->bytes == bytes));
  }
  RC_ASSERT(end <= layout.span);
}

TEST_CASE("heap blocks are aligned and apart, and freeing them all restores the whole quota") {
  check_property(
      [] {
        Heap heap(layout);
        Blocks live;
        for (int step = draw(1, 80); step > 0; --step) {
          live.empty() || draw(0, 2) != 0 ? allocate_one(heap, live) : free_one(heap, live);
          check_blocks(heap, live);
        }
        while (!live.empty()) free_one(heap, live);
        RC_ASSERT(heap.used() == Size{0});
        RC_ASSERT(heap.allocate(call, quota + 1, 1) == nullptr);
        RC_ASSERT(heap.allocate(call, quota, 1) != nullptr);
      },
      100);
}

TEST_CASE("red zones take nothing from the quota") {
  for (const Size alignment : {16U, 128U}) {
    for (Size bytes = alignment; bytes <= quota; bytes *= 2) {
      CAPTURE(alignment);
      CAPTURE(bytes);
      Heap heap(layout);
      Size blocks = 0;
      while (heap.allocate(call, bytes, alignment) != nullptr) ++blocks;
      CHECK(blocks == quota / bytes);
    }
  }
}

TEST_CASE("a block may grow into the quota that it will give back") {
  Heap heap(layout);
  const Heap::Block* old = heap.allocate(call, quota * 3 / 4, 16);
  REQUIRE(old != nullptr);
  CHECK(heap.allocate(call, quota, 16) == nullptr);
  CHECK(heap.allocate(call, quota, 16, old->charged) != nullptr);
}

TEST_CASE("absurd requests are refused") {
  Heap heap(layout);
  CHECK(heap.allocate(call, SIZE_MAX, 16) == nullptr);
  CHECK(heap.allocate(call, 1, Size{1} << 63U) == nullptr);
  CHECK(heap.used() == 0);
}

}  // namespace
}  // namespace shmemlab::test
