// The phrases that every backend's reports share.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "src/backend/event.hpp"

namespace shmemlab {

struct Pe;

inline constexpr std::string_view deadlock_fix =
    "have every member make each collective call, and someone write, send or release what each "
    "wait is for";

/// Such as "PE 3", "PEs 2 and 3", or "PEs 0-5, 8 and 12". A long list is cut short, with a count.
std::string list_pes(std::vector<int> ranks);
/// Such as "shmem_fence at ring.c:12".
std::string call_at(const Call& call);
/// As call_at(), with what the call touches.
std::string describe_event(const Pe& pe, const Call& call, const Event& event);
/// Indents every line but the first.
std::string indented(std::string_view text);

/// The memory of a PE that waits.
struct MemoryView {
  std::function<std::string(const void*)> describe;
  std::function<std::uint64_t(const void*, std::size_t)> load;
};

/// Such as "`flag`, which stays 0".
std::string describe_values(const MemoryView& memory, const Condition& condition);
/// Such as "waiting for `flag` to be == 1; it is 0". `peer` is what to call the awaited's peer.
std::string describe_wait(const MemoryView& memory, const Awaited& awaited, int peer);

}  // namespace shmemlab
