#pragma once

#include <array>
#include <cstddef>
#include <cstring>

namespace shmemlab {

/// `into[i] = combiner(into[i], from[i])`, on the host. The arrays may be misaligned.
template <class T, class Combiner>
void combine_each(void* into, const void* from, std::size_t count, Combiner combiner) {
  std::size_t done = 0;
  // A run of a fixed length lets the compiler use vectors.
  const auto in_runs = [&]<std::size_t length>(std::array<T, length> left) {
    for (std::array<T, length> right{}; done + length <= count; done += length) {
      std::byte* result = static_cast<std::byte*>(into) + (done * sizeof(T));
      std::memcpy(left.data(), result, sizeof left);
      std::memcpy(right.data(), static_cast<const std::byte*>(from) + (done * sizeof(T)),
                  sizeof right);
      for (std::size_t i = 0; i < length; ++i)
        left[i] = static_cast<T>(combiner(left[i], right[i]));
      std::memcpy(result, left.data(), sizeof left);
    }
  };
  constexpr std::size_t vector_bytes = 16;
  if constexpr (sizeof(T) < vector_bytes) in_runs(std::array<T, vector_bytes / sizeof(T)>{});
  in_runs(std::array<T, 1>{});
}

}  // namespace shmemlab
