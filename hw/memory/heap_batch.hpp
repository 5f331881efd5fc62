// Sorts operations on a GPU's heap into steps, so that those of one step can be carried out side by
// side.
#pragma once

#include <vector>

#include "src/backend/transport.hpp"

namespace shmemlab::hw {

struct HeapOperation {
  enum class Kind : std::uint8_t { write, read, atomic };

  Kind kind = Kind::write;
  std::byte* heap = nullptr;
  /// A transfer's other side, where its blocks have no gaps. For an atomic, where its old value
  /// goes, or null.
  std::byte* host = nullptr;
  Shape shape;
  Atomic atomic;
  std::uint64_t step = 0;  ///< The batch fills it in.

  [[nodiscard]] std::size_t stride() const {
    return kind == Kind::read ? shape.source_stride : shape.dest_stride;
  }
  /// Of the number of threads that should share it. All in a step have the same.
  [[nodiscard]] unsigned sharers_log2() const;
};

/// An operation comes in a later step than the earlier ones on its bytes, and than all before a
/// fence. An atomic also comes after all earlier transfers, since it may be their signal.
class HeapBatch {
 public:
  void add(const HeapOperation& operation);
  void fence() { floor_ = top_ + 1; }
  [[nodiscard]] std::size_t size() const { return size_; }
  /// Moves the operations out, in the order of their steps. Later ones come after them all.
  void take(std::vector<HeapOperation>& operations);

 private:
  /// Operations of one kind may share a word in a step, unless they are writes.
  enum class Use : std::uint8_t { read, add, fetch_add, write };

  /// What the batch does with 64 words. Several stretches of the heap share each,
  /// which at worst costs a step.
  struct Stretch {
    std::uint64_t level = 0;       ///< The highest that uses any.
    std::uint64_t words = 0;       ///< Those that this level uses.
    std::uint64_t used_words = 0;  ///< Those that any level uses.
    Use use = Use::read;
  };

  static constexpr std::size_t stretch_count = 4096;

  static Use use_of(const HeapOperation& operation);
  template <class Visitor>
  void for_each_stretch(const HeapOperation& operation, const Visitor& visit);

  std::vector<Stretch> stretches_ = std::vector<Stretch>(stretch_count);
  // A level is a few steps, one for each number of sharers. Levels rise from batch to batch.
  std::uint64_t first_level_ = 1;
  std::uint64_t floor_ = 1;
  std::uint64_t top_ = 0;
  std::uint64_t top_transfer_ = 0;
  std::vector<std::vector<HeapOperation>> steps_;
  std::size_t size_ = 0;
};

}  // namespace shmemlab::hw
