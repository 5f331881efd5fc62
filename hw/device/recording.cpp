#include "hw/device/recording.hpp"

#include "src/trace/digest.hpp"

namespace shmemlab::device::recording {
namespace {

struct ThisProcessor {
  SHMEMLAB_KERNEL_CODE static std::uint64_t clock() { return platform::clock(); }
  SHMEMLAB_KERNEL_CODE static void rest() { platform::rest(); }
  SHMEMLAB_KERNEL_CODE static bool any_in_step(bool is) { return platform::any_in_step(is); }
};

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void post(TracePart::Kind kind, CallNumber call,
                                                 const void* words, unsigned count) {
  post_part<ThisProcessor>(state.trace, {kind, count, static_cast<std::uint64_t>(call)}, words);
  platform::offer_trace();
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE std::uint64_t word_of(const StridedRange& data,
                                                             std::size_t index) {
  return trace::word_at(data, index);
}

}  // namespace

SHMEMLAB_KERNEL_CODE CallNumber next_call() {
  return CallNumber{
      platform::modify<std::uint64_t>(&state.trace.counters->calls, AtomicOp::add, 1, 0)};
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void List::push_back(std::uint64_t word) {
  if (size_++ > trace::max_list_words) return;
  words_[waiting_++] = word;
  if (waiting_ == capacity) flush();
}

SHMEMLAB_KERNEL_CODE void List::add_words(const StridedRange& data) {
  SHMEMLAB_ROLLED
  for (std::size_t index = 0; index < trace::words_in(data); ++index)
    push_back(word_of(data, index));
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void List::flush() {
  if (waiting_ != 0) post(TracePart::Kind::list, call_, words_, waiting_);
  waiting_ = 0;
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE CallNumber begin(Call call, Entry& entry) {
  using Role = trace::Actor::Role;
  entry.list.flush();
  TracedCall& traced = entry;
  traced.request.set(trace::Flags::rocshmem);
  if (platform::is_stream_work(call.site)) {
    traced.actor = {0, Role::stream, reinterpret_cast<const StreamCall*>(call.name)->stream};
  } else {
    traced.actor = {0, Role::kernel, platform::thread(), platform::group()};
  }
  traced.site = call.site;
  const std::size_t length = copy_text(traced.name, call.name);
  post(TracePart::Kind::begin, entry.list.call(), &traced,
       static_cast<unsigned>((offsetof(TracedCall, name) + length + 8) / 8));
  return entry.list.call();
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void end(CallNumber number, std::uint64_t result,
                                                std::uint64_t digest) {
  const std::uint64_t words[] = {result, digest};
  post(TracePart::Kind::end, number, words, 2);
}

// One wave shares out long data: the first, for a group. More would need the group's shared memory,
// of which a kernel may have none to spare.
[[gnu::noinline]] SHMEMLAB_KERNEL_CODE std::uint64_t digest(const ThreadGroup& threads,
                                                            const StridedRange& data) {
  constexpr std::size_t most_for_one_thread = 512;
  const std::size_t words = trace::words_in(data);
  const bool alone = threads.size() == 1 || words <= most_for_one_thread;
  if (alone ? threads.rank() != 0 : threads.rank() > platform::lane()) return 0;
  if (words <= 1) return words != 0 ? word_of(data, 0) : 0;
  const std::uint64_t lanes = alone ? 1 : platform::live_lanes();
  std::uint64_t own = 0;
  SHMEMLAB_ROLLED
  for (std::size_t index = threads.rank(); index < words; index += platform::count_bits(lanes))
    own += trace::term_of(word_of(data, index), index);
  std::uint64_t sum = alone ? own : 0;
  SHMEMLAB_ROLLED
  for (std::uint64_t rest = alone ? 0 : lanes; rest != 0; rest &= rest - 1)
    sum += platform::read_lane(lanes, own, platform::count_bits(~rest & (rest - 1)));
  return trace::hash_from(sum, data.bytes());
}

}  // namespace shmemlab::device::recording
