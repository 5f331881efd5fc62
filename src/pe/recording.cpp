#include "src/pe/recording.hpp"

#include <memory>

namespace shmemlab {
namespace {

StridedRange readable_data(StridedRange data, std::vector<std::byte>& copy) {
  data.first = backend::readable(data.first, data.extent(), copy);
  return data;
}

}  // namespace

OpenCall open_call(const Call& call, trace::Entry& entry) {
  entry.request.set(trace::Flags::rocshmem, call.rocshmem());
  entry.abridge();
  trace::Admission admission = backend::begin_call(call, entry);
  return {admission.token,
          admission.imposed ? new trace::Result(std::move(*admission.imposed)) : nullptr};
}

void close_call(OpenCall open, const trace::Result& result) {
  const std::unique_ptr<trace::Result> imposed(open.imposed);
  backend::end_call(open.token, result);
}

std::uint64_t digest_of_own(StridedRange data) {
  std::vector<std::byte> copy;
  return data.bytes() != 0 ? trace::digest_of(readable_data(data, copy)) : 0;
}

void add_own_words(std::vector<std::uint64_t>& list, StridedRange data) {
  std::vector<std::byte> copy;
  data = readable_data(data, copy);
  for (std::size_t index = 0; index < trace::words_in(data); ++index)
    list.push_back(trace::word_at(data, index));
}

void add_triplet(std::vector<std::uint64_t>& list, Triplet members) {
  for (const int number : {members.start, members.stride, members.size})
    list.push_back(static_cast<std::uint64_t>(number));
}

}  // namespace shmemlab
