// How the emulator's libraries tell the race detector what they do. An observer only listens: none
// of these calls lets another task run. Unless it says otherwise, each is about the running task.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "src/backend/call.hpp"

namespace shmemlab::sim {

struct Task;
class HappensBeforeToken;
namespace gpu {
struct Grid;
struct Group;
struct Thread;
}  // namespace gpu

/// `rows` runs of `bytes` each.
struct Stripes {
  const void* first = nullptr;
  std::size_t bytes = 0;
  std::size_t rows = 1;
  std::size_t pitch = 0;
};

class Observer {
 public:
  enum class Stage : std::uint8_t { begun, done, all_called };
  enum class Nested : std::uint8_t { task, request };

  // Threads, and each piece of a stream's work.
  virtual void begin(Task& task, const HappensBeforeToken& after, std::string_view name,
                     bool is_stream) = 0;
  virtual void end() = 0;

  // An OpenMP task could have run on any thread, so it is not after the one that it interrupts,
  // unless it uses what belongs to that thread. The same goes for the work of an MPI request.
  virtual void begin_nested(const HappensBeforeToken& after, Nested kind) = 0;
  virtual void tie_to_thread() = 0;
  virtual void end_nested() = 0;

  // For HappensBeforeToken, whose number is zero until it holds something.
  virtual void release(std::uint32_t& token) = 0;
  virtual void acquire(std::uint32_t token) = 0;
  virtual void merge(std::uint32_t& into, std::uint32_t from) = 0;
  virtual void discard(std::uint32_t token) = 0;

  /// As a baton, with an object of the program's in its place.
  virtual void unlock(const void* object) = 0;
  virtual void lock(const void* object) = 0;
  virtual void fence() = 0;

  virtual void read(const Call& call, const Stripes& memory) = 0;
  virtual void write(const Call& call, const Stripes& memory) = 0;
  /// A wait has ended with what is in the word now.
  virtual void saw(const Call& call, const void* word, std::size_t bytes) = 0;
  virtual void free(const Call& call, const void* memory, std::size_t bytes) = 0;
  /// The memory has a new owner. It needs no running task.
  virtual void forget(const void* memory, std::size_t bytes) = 0;

  // Kernels.
  virtual void launch(const gpu::Grid& grid) = 0;
  virtual void end_kernel() = 0;
  virtual void begin_group(gpu::Group& group) = 0;
  virtual void end_group(const gpu::Group& group) = 0;
  virtual void begin_lane() = 0;
  virtual void end_lane() = 0;
  virtual void stop_lane() = 0;
  virtual void resume_lane() = 0;
  /// All other lanes of its wave, or all lanes of the group, have stopped.
  virtual void meet_wave(const gpu::Thread& lane) = 0;
  virtual void meet_group(const gpu::Group& group) = 0;
  /// Of a call whose work one lane does for its group.
  virtual void group_call(Stage stage) = 0;

 protected:
  ~Observer() = default;
};

/// Null unless the run is checked.
inline constinit Observer* observer = nullptr;

/// Puts those who acquire it after those who have released into it. Without an observer it is
/// empty.
class HappensBeforeToken {
 public:
  HappensBeforeToken() = default;
  HappensBeforeToken(const HappensBeforeToken& other) { absorb(other); }
  HappensBeforeToken(HappensBeforeToken&& other) noexcept
      : number_(std::exchange(other.number_, 0)) {}
  HappensBeforeToken& operator=(HappensBeforeToken other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~HappensBeforeToken() {
    if (number_ != 0) observer->discard(number_);
  }

  /// One that holds all that the running task has done.
  static HappensBeforeToken from_here() {
    HappensBeforeToken token;
    token.release();
    return token;
  }

  void release() {
    if (observer != nullptr) observer->release(number_);
  }
  void acquire() const {
    if (number_ != 0) observer->acquire(number_);
  }
  void absorb(const HappensBeforeToken& other) {
    if (other.number_ != 0) observer->merge(number_, other.number_);
  }

  [[nodiscard]] std::uint32_t number() const { return number_; }

 private:
  std::uint32_t number_ = 0;
};

}  // namespace shmemlab::sim
