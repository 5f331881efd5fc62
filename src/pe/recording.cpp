#include "src/pe/recording.hpp"

#include <cstring>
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
  if (data.bytes() == 0) return 0;
  data = readable_data(data, copy);
  if (!data.dense() || data.bytes() <= trace::word_bytes) return trace::digest_of(data);
  // The whole words need none of the tests that sum_of() makes for each.
  const std::size_t whole_words = data.bytes() / trace::word_bytes;
  std::uint64_t sum = trace::sum_of(data, whole_words);
  for (std::size_t index = 0; index < whole_words; ++index) {
    std::uint64_t word = 0;
    std::memcpy(&word, byte_at(data.first, index * sizeof word), sizeof word);
    sum += trace::term_of(word, index);
  }
  return trace::hash_from(sum, data.bytes());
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
