#include "sim/transport/wait_sharing.hpp"

#include <map>
#include <tuple>

#include "sim/engine/process.hpp"
#include "sim/hooks/polling.hpp"

namespace shmemlab::sim {
namespace {

using WaitKey = std::tuple<std::uintptr_t, Scalar, Comparison, std::uint64_t>;
using Followers = std::map<WaitKey, Watchers>;

}  // namespace

void await_together(Process& process, const Condition& condition, const Wait& wait) {
  const std::size_t bytes = condition.bytes();
  Followers& all = PerProcess<Followers>::of(process);
  const auto [entry, is_first] =
      all.try_emplace({address_of(condition.variables), condition.type, condition.comparison,
                       peek(condition.values, bytes)});
  Watchers& followers = entry->second;
  if (!is_first) return process.scheduler->watch({followers}, wait, false);
  do {
    process.scheduler->watch({process.watchers, condition.variables, bytes}, wait, process.exposed);
  } while (!condition.met_by(0, peek(condition.variables, bytes)));
  process.scheduler->memory_changed(followers, nullptr, SIZE_MAX);
  all.erase(entry);
}

}  // namespace shmemlab::sim
