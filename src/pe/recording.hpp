// How the core hands its calls to a trace, and takes their results from one.
#pragma once

#include <optional>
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

/// A validated call, from before it acts until it returns.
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
  explicit operator bool() const { return open_; }
  [[nodiscard]] const trace::Result* imposed() const { return open_ ? imposed_ : nullptr; }

  void begin(const Call& call, trace::Entry&& entry);
  void end(const trace::Result& result);
  template <class Value>
  Value returning(Value value) {
    if (open_) end({{.result = static_cast<std::uint64_t>(value)}});
    return value;
  }

 private:
  bool open_ = false;
  // Plain, and left unset, so that a call without a trace pays nothing for them.
  std::uint64_t token_;
  trace::Result* imposed_;
};

/// The digest of data in the caller's memory.
std::uint64_t digest_of_own(StridedRange data);
/// Gives the entry the digest of the data that its call sends, and the data if the user wants it.
void add_payload(const Pe& pe, trace::Entry& entry, StridedRange data);

void add_triplet(std::vector<std::uint64_t>& list, Triplet members);

/// `completed` is the context of a barrier.
trace::Entry entry_of(const Pe& pe, const Collective& collective, TeamHandle team,
                      ContextHandle completed = ContextHandle::invalid);
/// The result of a collective that has written its dest.
trace::Result result_of(const Collective& collective);

}  // namespace shmemlab
