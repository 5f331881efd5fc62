// Compares shadow memory with an array that has a cell for each byte.

#include "sim/check/shadow.hpp"

#include <doctest/doctest.h>

#include <random>

namespace shmemlab::test {
namespace {

using namespace sim::check;

/// Its bytes cross the borders of leaves, pages and a chunk.
class Model {
 public:
  static constexpr Address start = (Address{1} << 20U) - (1U << 14U) - 512;
  const std::size_t size;

  explicit Model(std::size_t pages) : size((pages << 14U) + 4096) {
    for (AccessTable::Owned& record : records_) record = {accesses_, accesses_.add()};
  }

  /// Each change keeps a part of the old cell, and so would show if it were made twice.
  template <class Bytes>
  void update(const Bytes& bytes, unsigned change) {
    const auto changed = [&](Cell cell, Address) {
      const AccessRef record = records_.at(change % records_.size());
      if (change % 7 == 0) return cell.with_unwritten(!cell.is_unwritten());
      return change % 3 == 0 ? Cell{record} : Cell{cell.others, record};
    };
    shadow_.update(bytes, changed);
    for_each_byte(bytes, [&](Address byte) { cell(byte) = changed(cell(byte), byte); });
  }

  bool agrees() {
    Address unwritten = start + size;
    for (Address byte = start + size; byte-- != start;) {
      if (shadow_.at(byte) != cell(byte)) return false;
      if (cell(byte).is_unwritten()) unwritten = byte;
      if (byte % 251 == 0 && shadow_.find_first(byte, start + size, true) != unwritten)
        return false;
    }
    return true;
  }

  /// Whether the records are free for reuse once nothing has them.
  bool frees_records() {
    shadow_.clear(start, size, [](Cell, Address) {});
    records_ = {};
    std::uint32_t highest = 0;
    for (std::size_t i = 0; i < records_.size(); ++i)
      highest = std::max(highest, accesses_.add().index);
    return highest == records_.size();
  }

 private:
  Cell& cell(Address byte) { return cells_.at(byte - start); }

  static void for_each_byte(const Span& span, FunctionRef<void(Address)> action) {
    for (std::size_t i = 0; i < span.bytes(); ++i) action(span.first + span.offset_of(i));
  }
  static void for_each_byte(const Bitmap& bitmap, FunctionRef<void(Address)> action) {
    for (std::size_t i = 0; i < bitmap.masks.size() * 64 << bitmap.shift; ++i) {
      const std::size_t bit = i >> bitmap.shift;
      if (((bitmap.masks[bit / 64] >> (bit % 64)) & 1U) != 0) action(bitmap.first + i);
    }
  }

  AccessTable accesses_;
  std::array<AccessTable::Owned, 11> records_;
  Shadow shadow_{accesses_};
  std::vector<Cell> cells_{size};
};

/// All its addresses and lengths are multiples of `unit`.
void change_at_random(Model& model, std::mt19937_64& random, std::size_t unit) {
  const auto up_to = [&](std::size_t most) { return (1 + (random() % (most / unit))) * unit; };
  const auto change = static_cast<unsigned>(random());
  const bool is_even = random() % 2 == 0;
  const std::size_t offset = up_to(1024);
  const std::size_t room = model.size - offset;
  const std::uint64_t shape = random() % 4;
  if (shape == 0)
    return model.update(Span{Model::start + offset, up_to(is_even ? room : 64)}, change);
  if (shape == 1) {
    std::vector<std::uint64_t> masks(model.size / 256, is_even ? random() : ~std::uint64_t{0});
    for (std::size_t i = random() % 3 == 0 ? masks.size() : 1; i-- != 0;) masks[i] = random();
    return model.update(Bitmap{Model::start, masks, unit == 1 ? 0U : 2U}, change);
  }
  const std::size_t block = up_to(24);
  const std::size_t stride = block + up_to(shape == 2 ? 48 : 400);
  model.update(Span{Model::start + offset, block, 1 + (random() % (room / stride)), stride},
               change);
}

TEST_CASE("shadow memory keeps each byte's cell, whatever the shapes of the changes") {
  for (unsigned seed = 1; seed <= 45; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    // The larger one has pages that are alike.
    Model model(seed % 3 == 0 ? 7 : 1);
    for (int step = 1; step <= 14; ++step) {
      change_at_random(model, random, seed % 5 == 0 ? 1 : 4U << (seed % 2));
      if (step % 7 == 0) REQUIRE(model.agrees());
    }
    CHECK(model.frees_records());
  }
}

}  // namespace
}  // namespace shmemlab::test
