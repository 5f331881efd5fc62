#include "hw/device/recording.hpp"

#include "hw/device/trace_ring.hpp"
#include "src/trace/collectives.hpp"

// A kernel gets as many registers as the hungriest function that it may call, so these are small.

namespace shmemlab::device::recording {
namespace {

using trace::Flags;
using trace::Request;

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

SHMEMLAB_KERNEL_CODE CallNumber next_call() {
  return CallNumber{
      platform::modify<std::uint64_t>(&state.trace.counters->calls, AtomicOp::add, 1, 0)};
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE CallNumber post_begin(CallNumber number, Call call,
                                                             TracedCall& traced) {
  using Role = trace::Actor::Role;
  traced.request.set(Flags::rocshmem);
  if (platform::is_stream_work(call.site)) {
    traced.actor = {0, Role::stream, reinterpret_cast<const StreamCall*>(call.name)->stream};
  } else {
    traced.actor = {0, Role::kernel, platform::thread(), platform::group()};
  }
  traced.site = call.site;
  const std::size_t length = copy_text(traced.name, call.name);
  post(TracePart::Kind::begin, number, &traced,
       static_cast<unsigned>((offsetof(TracedCall, name) + length + 8) / 8));
  return number;
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void post_end(CallNumber number, std::uint64_t result = 0,
                                                     std::uint64_t digest = 0) {
  const std::uint64_t words[] = {result, digest};
  post(TracePart::Kind::end, number, words, 2);
}

/// Gathers a call's list, which must be flushed before its beginning or its end.
class List {
 public:
  SHMEMLAB_KERNEL_CODE explicit List(CallNumber call) : call_(call) {}

  /// It stops at one word more than a trace takes.
  [[gnu::noinline]] SHMEMLAB_KERNEL_CODE void add(std::uint64_t word) {
    if (size_++ > trace::max_list_words) return;
    words_[waiting_++] = word;
    if (waiting_ == capacity) flush();
  }
  [[gnu::noinline]] SHMEMLAB_KERNEL_CODE void flush() {
    if (waiting_ != 0) post(TracePart::Kind::list, call_, words_, waiting_);
    waiting_ = 0;
  }
  [[nodiscard]] SHMEMLAB_KERNEL_CODE CallNumber call() const { return call_; }
  [[nodiscard]] SHMEMLAB_KERNEL_CODE std::size_t size() const { return size_; }

 private:
  static constexpr unsigned capacity = 16;

  CallNumber call_;
  std::size_t size_ = 0;
  unsigned waiting_ = 0;
  std::uint64_t words_[capacity];
};

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE std::uint64_t word_of(const StridedRange& data,
                                                             std::size_t index) {
  return trace::word_at(data, index);
}

/// A wave shares out long data: the first one, for a group. More would need the group's shared
/// memory, of which a kernel may have none to spare. The crew's first thread gets the digest.
[[gnu::noinline]] SHMEMLAB_KERNEL_CODE std::uint64_t digest_by(const Crew& crew,
                                                               const StridedRange& data) {
  constexpr std::size_t most_for_one_thread = 512;
  const std::size_t words = trace::words_in(data);
  const bool alone = crew.size() == 1 || words <= most_for_one_thread;
  if (alone ? crew.rank() != 0 : crew.rank() > platform::lane()) return 0;
  if (words <= 1) return words != 0 ? word_of(data, 0) : 0;
  const std::uint64_t lanes = alone ? 1 : platform::live_lanes();
  std::uint64_t own = 0;
  SHMEMLAB_ROLLED
  for (std::size_t index = crew.rank(); index < words; index += platform::count_bits(lanes))
    own += trace::term_of(word_of(data, index), index);
  std::uint64_t sum = alone ? own : 0;
  SHMEMLAB_ROLLED
  for (std::uint64_t rest = alone ? 0 : lanes; rest != 0; rest &= rest - 1)
    sum += platform::read_lane(lanes, own, platform::count_bits(~rest & (rest - 1)));
  return trace::hash_from(sum, data.bytes());
}

/// Of a call that sends data. `describe` makes its request, and may add to its list. The barriers
/// keep every thread's part of the work behind the record.
template <class Describe>
SHMEMLAB_KERNEL_CODE CallNumber begin_jointly(const Call& call, const Crew& crew,
                                              const StridedRange& sent, const Describe& describe) {
  crew.converge();
  const std::uint64_t digest = digest_by(crew, sent);
  List list(crew.rank() == 0 ? next_call() : CallNumber{});
  if (crew.rank() == 0) {
    TracedCall traced;
    describe(traced.request, list);
    traced.request.digest = digest;
    if (state.trace.keeps_payloads && trace::can_keep(trace::words_in(sent), list.size())) {
      traced.request.set(Flags::keeps_payload);
      SHMEMLAB_ROLLED
      for (std::size_t index = 0; index < trace::words_in(sent); ++index)
        list.add(word_of(sent, index));
    }
    list.flush();
    post_begin(list.call(), call, traced);
  }
  crew.converge();
  return list.call();
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void end_jointly(CallNumber number, const Crew& crew,
                                                        const StridedRange& read,
                                                        std::uint64_t result) {
  crew.converge();
  const std::uint64_t digest = digest_by(crew, read);
  if (crew.rank() == 0) post_end(number, result, digest);
  crew.converge();
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE Symmetric place_of(const void* address) {
  return find_symmetric(address, 1, false);
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void describe(Request& request, const Transfer& t,
                                                     Symmetric remote, const Signal& signal) {
  const bool puts = t.direction == Direction::put;
  const Symmetric own = place_of(puts ? t.source : t.dest);
  request =
      trace::transfer_request(puts ? trace::Kind::put : trace::Kind::get, t.context, t.target,
                              puts ? remote : own, puts ? own : remote, t.shape, t.completion,
                              signal.update.signals && !is_private(signal.at) ? &signal : nullptr);
}

// A transfer that is about to be refused is not recorded, and its data is not read.
[[gnu::noinline]] SHMEMLAB_KERNEL_CODE CallNumber begin_transfer(const Call& call, const Crew& crew,
                                                                 const Transfer& t,
                                                                 const Signal& signal) {
  const Shape& shape = t.shape;
  const Symmetric remote = shape.block_bytes != 0 ? t.place(call) : Symmetric{};
  const std::size_t sent = t.direction == Direction::put ? shape.block_bytes : 0;
  return begin_jointly(call, crew, {t.source, sent, shape.blocks, shape.source_stride},
                       [&](Request& request, List&) { describe(request, t, remote, signal); });
}

/// An empty transfer has no barrier, so its first thread acts alone. Returns false for the others.
/// One on private memory counts as empty, since a trace has no place for that.
SHMEMLAB_KERNEL_CODE bool takes_part(Transfer& transfer) {
  const void* remote = transfer.direction == Direction::put ? transfer.dest : transfer.source;
  if (place_of(remote).segment == Segment::none) transfer.shape = {};
  if (transfer.shape.block_bytes != 0) return true;
  const bool is_first = Crew(transfer.scope).rank() == 0;
  transfer.scope = Scope::thread;
  return is_first;
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void describe(Request& request, List& list,
                                                     const Collective& collective, TeamHandle team,
                                                     ContextHandle completed) {
  request = trace::collective_request(collective, team, completed,
                                      [&](std::uint64_t word) { list.add(word); });
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE CallNumber begin_collective(const Call& call, Scope scope,
                                                                   const Collective& collective,
                                                                   TeamHandle team,
                                                                   ContextHandle completed) {
  return begin_jointly(
      call, Crew(scope), trace::sent_by(collective),
      [&](Request& request, List& list) { describe(request, list, collective, team, completed); });
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE CallNumber begin_search(const Call& call, Search search,
                                                               const Condition& condition) {
  using trace::Quantifier;
  static_assert(static_cast<int>(Search::fetch) == static_cast<int>(Quantifier::fetch));
  const bool waits = search < Search::fetch;
  List list(next_call());
  TracedCall traced{trace::condition_request(
      waits ? trace::Kind::wait : trace::Kind::test,
      search == Search::test_all ? Quantifier::all : static_cast<Quantifier>(search),
      condition.count != 0 ? place_of(condition.variables) : Symmetric{}, condition,
      [&](std::uint64_t word) { list.add(word); })};
  // If it never ends, this is what a report says that the variable holds.
  if (waits && condition.count == 1)
    traced.request.expected = Transport::load(condition.variables, traced.request.bytes);
  list.flush();
  return post_begin(list.call(), call, traced);
}

/// Keeps what a trace wants of a scan: the bits of a lone element, or else the index and bits of
/// each that is met.
class NotingTransport : public Transport {
 public:
  SHMEMLAB_KERNEL_CODE NotingTransport(const Call& call, const Condition& condition,
                                       CallNumber number)
      : Transport(call), met(number), condition_(condition) {}

  [[gnu::noinline]] SHMEMLAB_KERNEL_CODE std::uint64_t load(const void* element,
                                                            std::size_t bytes) const {
    const std::uint64_t bits = Transport::load(element, bytes);
    const std::size_t index =
        (address_of(element) - address_of(condition_.variables)) >> platform::count_bits(bytes - 1);
    if (condition_.count == 1) {
      lone_bits = bits;
    } else if (met.size() < trace::max_list_words && condition_.met_by(index, bits)) {
      met.add(index);
      met.add(bits);
    }
    return bits;
  }
  [[gnu::noinline]] SHMEMLAB_KERNEL_CODE void await_change(const Awaited& awaited) const {
    Transport::await_change(awaited);
  }

  mutable std::uint64_t lone_bits = 0;
  mutable List met;

 private:
  const Condition& condition_;
};

}  // namespace

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE CallNumber begin(Call call, Transfer transfer,
                                                        Signal signal) {
  if (!takes_part(transfer)) return {};
  return begin_transfer(call, Crew(transfer.scope), transfer, signal);
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void end(CallNumber number, Transfer transfer) {
  if (!takes_part(transfer)) return;
  const Shape& shape = transfer.shape;
  const bool has_read =
      transfer.direction == Direction::get && transfer.completion == Completion::blocking;
  end_jointly(number, Crew(transfer.scope),
              {transfer.dest, has_read ? shape.block_bytes : 0, shape.blocks, shape.dest_stride},
              0);
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE std::uint64_t atomic(Call call, ContextHandle context,
                                                            Remote word, Atomic atomic,
                                                            bool fetches) {
  TracedCall traced{trace::atomic_request(context, word, atomic, fetches)};
  const CallNumber number = post_begin(next_call(), call, traced);
  if (!fetches) Transport::post(word, atomic);
  const std::uint64_t old = fetches ? Transport::exchange(word, atomic) : 0;
  post_end(number, 0, old);
  return old;
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE std::uint64_t search(Call call, Search search,
                                                            Condition condition,
                                                            std::uint64_t value,
                                                            std::size_t* indices) {
  alignas(std::uint64_t) std::byte bytes[sizeof value];
  __builtin_memcpy(bytes, &value, sizeof value);
  if (!condition.value_each) condition.values = bytes;
  const NotingTransport transport(call, condition, begin_search(call, search, condition));
  const std::uint64_t result = carry_out(search, transport, condition, indices);
  transport.met.flush();
  post_end(transport.met.call(), result, transport.lone_bits);
  return result;
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void order(Call call, trace::Kind kind,
                                                  ContextHandle context, const int* targets,
                                                  std::size_t count) {
  List list(next_call());
  SHMEMLAB_ROLLED
  for (std::size_t index = 0; index < count; ++index)
    list.add(static_cast<std::uint64_t>(targets[index]));
  list.flush();
  TracedCall traced{{.kind = kind, .context = context}};
  post_begin(list.call(), call, traced);
  kind == trace::Kind::fence ? Transport::fence() : Transport::quiet();
  post_end(list.call());
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void note_pointer(Call call, Remote place, bool found) {
  TracedCall traced{trace::pointer_request(place)};
  post_end(post_begin(next_call(), call, traced), found ? 1 : 0);
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void note_new_context(Call call, TeamHandle team,
                                                             ContextHandle made) {
  TracedCall traced{{.kind = trace::Kind::create_context, .team = trace::team_number(team)}};
  post_end(post_begin(next_call(), call, traced), static_cast<std::uint64_t>(made));
}

// The barrier keeps every wave's use of the context before its end.
[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void note_destroyed_context(Call call,
                                                                   ContextHandle context) {
  platform::meet_group();
  if (platform::thread() != 0) return;
  TracedCall traced{{.kind = trace::Kind::destroy_context, .context = context}};
  post_end(post_begin(next_call(), call, traced));
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE CallNumber begin(Call call, Scope scope,
                                                        const Collective& collective,
                                                        TeamHandle team) {
  return begin_collective(call, scope, collective, team, ContextHandle::invalid);
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void end(CallNumber number, Scope scope,
                                                const Collective& collective) {
  const StridedRange received = trace::received_by(collective);
  end_jointly(number, Crew(scope), received, received.bytes());
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE CallNumber begin_sync(Call call, Scope scope, Group group,
                                                             TeamHandle team,
                                                             ContextHandle completed) {
  return begin_collective(call, scope, {.group = group}, team, completed);
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void end_sync(CallNumber number, Scope scope) {
  end_jointly(number, Crew(scope), {}, 0);
}

}  // namespace shmemlab::device::recording
