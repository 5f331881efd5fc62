#include "tools/trace/otf2/spool.hpp"

#include <cstring>

#include "tools/common/sink.hpp"

namespace shmemlab::trace::inspect {
namespace {

std::streamsize bytes_of(const std::vector<SpooledCall>& calls) {
  return static_cast<std::streamsize>(calls.size() * sizeof(SpooledCall));
}

}  // namespace

Spool::Spool(const std::filesystem::path& file)
    : path_(file), file_(file, std::ios::in | std::ios::out | std::ios::binary | std::ios::trunc) {}

void Spool::add(std::size_t location, const SpooledCall& call) {
  constexpr std::size_t most_recent = 512 * kib;
  if (location >= queues_.size()) queues_.resize(location + 1);
  queues_[location].recent.push_back(call);
  if (++recent_calls_ == most_recent) store();
}

void Spool::store() {
  for (Queue& queue : queues_) {
    if (queue.recent.empty()) continue;
    queue.stored.push_back({file_.tellp(), queue.recent.size()});
    file_.write(reinterpret_cast<const char*>(queue.recent.data()), bytes_of(queue.recent));
    queue.recent = std::vector<SpooledCall>();
  }
  recent_calls_ = 0;
  if (!file_.flush()) refuse_output(path_, std::strerror(errno));
}

void Spool::for_each(std::size_t location, FunctionRef<void(const SpooledCall&)> action) {
  if (location >= queues_.size()) return;
  std::vector<SpooledCall> calls;
  for (const Extent& extent : queues_[location].stored) {
    calls.resize(extent.calls);
    if (!file_.seekg(extent.offset).read(reinterpret_cast<char*>(calls.data()), bytes_of(calls)))
      refuse_output(path_, "it cannot be read back");
    for (const SpooledCall& call : calls) action(call);
  }
  for (const SpooledCall& call : queues_[location].recent) action(call);
}

}  // namespace shmemlab::trace::inspect
