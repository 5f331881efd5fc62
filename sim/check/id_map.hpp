#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

namespace shmemlab::sim::check {

/// Values by an id, made as they are needed. Their addresses are stable.
template <class Id, class Value>
class IdMap {
 public:
  [[gnu::always_inline]] Value& operator[](Id id) {
    const auto index = static_cast<std::size_t>(id);
    return index < size_ && values_[index] ? *values_[index] : add(index);
  }

  template <class Test>
  [[nodiscard]] bool any_of(const Test& test) const {
    return std::ranges::any_of(values_, [&](const auto& value) { return value && test(*value); });
  }

 private:
  [[gnu::noinline]] Value& add(std::size_t index) {
    if (index >= size_) values_.resize(size_ = index + 1);
    return *(values_[index] = std::make_unique<Value>());
  }

  std::vector<std::unique_ptr<Value>> values_;
  std::size_t size_ = 0;  ///< That of `values_`, which would take longer to work out.
};

}  // namespace shmemlab::sim::check
