#include "src/pe/recording.hpp"

#include <memory>

#include "src/trace/collectives.hpp"

namespace shmemlab {
namespace {

StridedRange readable_data(StridedRange data, std::vector<std::byte>& copy) {
  data.first = backend::readable(data.first, data.extent(), copy);
  return data;
}

}  // namespace

void Recording::begin(const Call& call, trace::Entry&& entry) {
  entry.request.set(trace::Flags::rocshmem, call.rocshmem());
  entry.abridge();
  trace::Admission admission = backend::begin_call(call, entry);
  open_ = true;
  token_ = admission.token;
  imposed_ = admission.imposed ? new trace::Result(std::move(*admission.imposed)) : nullptr;
}

void Recording::end(const trace::Result& result) {
  const std::unique_ptr<trace::Result> finished_with(imposed_);
  open_ = false;
  backend::end_call(token_, result);
}

std::uint64_t digest_of_own(StridedRange data) {
  std::vector<std::byte> copy;
  return data.bytes() != 0 ? trace::digest_of(readable_data(data, copy)) : 0;
}

void add_payload(const Pe& pe, trace::Entry& entry, StridedRange data) {
  if (data.bytes() == 0) return;
  std::vector<std::byte> copy;
  if (pe.job.production()) data = readable_data(data, copy);
  entry.request.digest = trace::digest_of(data);
  if (!pe.keeps_payloads || !trace::can_keep(trace::words_in(data), entry.list.size())) return;
  entry.request.set(trace::Flags::keeps_payload);
  for (std::size_t index = 0; index < trace::words_in(data); ++index)
    entry.list.push_back(trace::word_at(data, index));
}

void add_triplet(std::vector<std::uint64_t>& list, Triplet members) {
  for (const int number : {members.start, members.stride, members.size})
    list.push_back(static_cast<std::uint64_t>(number));
}

trace::Entry entry_of(const Pe& pe, const Collective& collective, TeamHandle team,
                      ContextHandle completed) {
  if (trace::is_team_sync(collective)) return {trace::sync_request(team, completed)};
  trace::Entry entry;
  entry.request = trace::collective_request(
      collective, team, completed, [&](std::uint64_t word) { entry.list.push_back(word); });
  add_payload(pe, entry, trace::sent_by(collective));
  return entry;
}

trace::Result result_of(const Collective& collective) {
  if (collective.kind == CollectiveKind::sync) return {};
  const StridedRange received = trace::received_by(collective);
  return {{received.bytes(), digest_of_own(received)}};
}

}  // namespace shmemlab
