// The part of an interprocess event that its processes share. Any of them may record it, and a wait
// is for the latest record that had been asked for when the wait was.
#pragma once

#include <memory>

#include "sim/hip/sharing.hpp"

namespace shmemlab::sim::hip {

class SharedEvent {
 public:
  /// Records count from 1.
  using Record = std::uint64_t;

  explicit SharedEvent(const Call& call);
  SharedEvent(const Call& call, const Ticket& ticket);
  ~SharedEvent();
  SharedEvent(const SharedEvent&) = delete;
  SharedEvent& operator=(const SharedEvent&) = delete;

  [[nodiscard]] const Ticket& ticket() const { return share_->ticket; }
  Record begin_record();
  /// A stream has reached the record.
  void end_record(Record record);
  [[nodiscard]] Record latest() const;
  [[nodiscard]] bool has_ended(Record record) const;
  /// The running task waits for the record, and then happens after it.
  void await(const Call& call, Record record) const;

 private:
  struct State;

  SharedEvent(const Call& call, std::shared_ptr<Share> share);
  void note_read() const;
  void note_write() const;

  Call call_;
  std::shared_ptr<Share> share_;
  State* state_;
};

}  // namespace shmemlab::sim::hip
