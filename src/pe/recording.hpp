// How the core hands its calls to a trace, and takes their results from one.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "src/pe/pe.hpp"
#include "src/trace/digest.hpp"
#include "src/trace/record.hpp"

namespace shmemlab {

namespace trace {

struct Entry {
  Request request;
  std::vector<std::uint64_t> list;

  /// Drops a list that is too long for a trace.
  void abridge() {
    if (list.size() <= max_list_words) return;
    list.clear();
    request.set(Flags::abridged);
  }
};

struct Result {
  Outcome outcome;
  std::vector<std::uint64_t> list;
};

struct Admission {
  std::uint64_t token = 0;
  /// If a replay steers the call, it must return this, and not wait.
  std::optional<Result> imposed;
};

}  // namespace trace

namespace backend {
// These are called only if Pe::traced is set.

/// A replay may make the caller wait.
trace::Admission begin_call(const Call& call, trace::Entry& entry);
void end_call(std::uint64_t token, const trace::Result& result);
/// `bytes` of the caller's memory, where the processor can read them: in `copy`, if need be.
const void* readable(const void* address, std::size_t bytes, std::vector<std::byte>& copy);

}  // namespace backend

/// A recorded call that has not ended.
struct OpenCall {
  std::uint64_t token;
  trace::Result* imposed;  ///< Null unless a replay imposes the call's result.

  friend bool operator==(const OpenCall&, const OpenCall&) = default;
};

OpenCall open_call(const Call& call, trace::Entry& entry);
void close_call(OpenCall open, const trace::Result& result);

/// Records a call that only the host has, from before it acts until it returns.
class Recording {
 public:
  /// `describe` gives the trace::Entry. It is not called unless there is a trace.
  template <class Describe>
  [[gnu::always_inline]] Recording(const Pe& pe, const Call& call, const Describe& describe) {
    if (pe.traced) [[unlikely]]
      begin(call, describe());
  }
  [[gnu::always_inline]] ~Recording() {
    if (open_) [[unlikely]]
      end({});
  }
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  /// Whether the call is being recorded, and has not ended.
  explicit operator bool() const { return open_.has_value(); }
  [[nodiscard]] const trace::Result* imposed() const { return open_ ? open_->imposed : nullptr; }

  void begin(const Call& call, trace::Entry&& entry) { open_ = open_call(call, entry); }
  void end(const trace::Result& result) {
    if (const std::optional<OpenCall> open = std::exchange(open_, std::nullopt))
      close_call(*open, result);
  }
  template <class Value>
  Value returning(Value value) {
    if (open_) end({{.result = static_cast<std::uint64_t>(value)}});
    return value;
  }

 private:
  std::optional<OpenCall> open_;
};

// These two read the caller's memory, which may be a GPU's.
std::uint64_t digest_of_own(StridedRange data);
void add_own_words(std::vector<std::uint64_t>& list, StridedRange data);

void add_triplet(std::vector<std::uint64_t>& list, Triplet members);

}  // namespace shmemlab
