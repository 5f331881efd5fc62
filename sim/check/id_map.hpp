#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace shmemlab::sim::check {

/// Values by an id, made as they are needed. Their addresses are stable.
template <class Id, class Value>
class IdMap {
 public:
  Value& operator[](Id id) {
    const auto index = static_cast<std::size_t>(id);
    if (index >= values_.size()) values_.resize(index + 1);
    if (!values_[index]) values_[index] = std::make_unique<Value>();
    return *values_[index];
  }

 private:
  std::vector<std::unique_ptr<Value>> values_;
};

}  // namespace shmemlab::sim::check
