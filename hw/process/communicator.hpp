#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "hw/process/messenger.hpp"

namespace shmemlab::hw {

/// A group of the job's processes. Its collectives block, and are for init and finalize.
class Communicator {
 public:
  Communicator() = default;
  explicit Communicator(std::unique_ptr<Messenger> messenger) : messenger_(std::move(messenger)) {}

  explicit operator bool() const { return messenger_ != nullptr; }
  [[nodiscard]] Messenger& messenger() const { return *messenger_; }
  [[nodiscard]] bool uses_mpi() const { return handle() != MPI_COMM_NULL; }
  [[nodiscard]] MPI_Comm handle() const { return messenger_->handle(); }
  [[nodiscard]] int rank() const { return messenger_->rank(); }
  [[nodiscard]] int size() const { return messenger_->size(); }

  [[nodiscard]] Communicator split(int colour) const {
    return Communicator(messenger_->split(colour));
  }
  [[nodiscard]] Communicator split_by_node() const {
    return Communicator(messenger_->split_by_node());
  }

  [[nodiscard]] std::uint64_t least(std::uint64_t value) const {
    return messenger_->reduce(value, Messenger::Extreme::least);
  }
  [[nodiscard]] std::uint64_t most(std::uint64_t value) const {
    return messenger_->reduce(value, Messenger::Extreme::most);
  }

  template <class Value>
    requires std::is_trivially_copyable_v<Value>
  [[nodiscard]] std::vector<Value> gather(const Value& own) const {
    std::vector<Value> all(static_cast<std::size_t>(size()));
    messenger_->gather(&own, all.data(), sizeof own);
    return all;
  }

  template <class Value>
    requires std::is_trivially_copyable_v<Value>
  [[nodiscard]] Value from_rank(int root, Value value) const {
    messenger_->broadcast(&value, sizeof value, root);
    return value;
  }

 private:
  std::unique_ptr<Messenger> messenger_;
};

}  // namespace shmemlab::hw
