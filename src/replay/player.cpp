#include "src/replay/player.hpp"

#include <fmt/core.h>

#include <bit>
#include <cstring>

#include "src/core/allocation.hpp"
#include "src/core/lifetime.hpp"
#include "src/core/lock.hpp"
#include "src/core/one_sided.hpp"
#include "src/core/requests.hpp"
#include "src/core/team.hpp"
#include "src/pe/registration.hpp"
#include "src/pe/symmetric.hpp"
#include "src/replay/payload.hpp"
#include "src/symbols/symbols.hpp"
#include "src/trace/validity.hpp"
#include "src/trace/words.hpp"

namespace shmemlab::replay {
namespace {

using trace::Event;
using trace::Flags;
using trace::Kind;
using trace::Quantifier;
using trace::Request;

[[noreturn]] void give_up(const trace::Catalog& catalog, const Event& event, std::string_view why) {
  backend::reject_usage(fmt::format("event {} cannot be replayed: {}\n  {}", event.number, why,
                                    describe(catalog, event)));
}

/// The inverse of trace::collective_request(), for a collective that moves data.
CollectiveKind kind_of(const Event& event) {
  return static_cast<CollectiveKind>(static_cast<int>(event.kind()) -
                                     static_cast<int>(Kind::barrier));
}

int root_of(const Event& event) {
  return event.kind() == Kind::broadcast ? static_cast<int>(event.request.peer) : 0;
}

Completion completion_of(const Event& event) {
  return event.has(Flags::nbi) ? Completion::nbi : Completion::blocking;
}

}  // namespace

Call call_of(const trace::Catalog& catalog, const Event& event) {
  // A site's own address stands for its instruction, and the next for the return address.
  static auto& defined = *new std::vector<bool>;
  const trace::Site& site = catalog.sites[event.site];
  if (defined.size() <= event.site) defined.resize(event.site + 1);
  if (!defined[event.site]) {
    defined[event.site] = true;
    define_frame(&site, {.function = site.function,
                         .place = site.place.empty() ? "an unknown line" : site.place,
                         .is_users = true});
  }
  return {site.call.c_str(), byte_at(&site, 1),
          event.has(Flags::rocshmem) ? Dialect::rocshmem : Dialect::openshmem, event.on_device()};
}

std::byte* Player::address(trace::Place place, std::byte* spare) const {
  if (!place) return spare;
  return layout_.has(place) ? static_cast<std::byte*>(HostTransport::local(layout_.find(place)))
                            : nullptr;
}

TeamHandle Player::team_of(const Event& event) const {
  const std::uint64_t number = event.request.team;
  if (const auto known = teams_.find(number); known != teams_.end()) return known->second;
  return number <= trace::team_number(TeamHandle::shared) ? TeamHandle{number}
                                                          : TeamHandle::invalid;
}

// The default context stands in for one that could not be made.
Player::Route Player::route_of(const Event& event) const {
  const auto peer = static_cast<int>(event.request.peer);
  const auto known = event.context != 0 ? contexts_.find(event.context) : contexts_.end();
  if (known == contexts_.end()) return {ContextHandle::predefined, peer};
  return {known->second,
          event.is_one_sided() ? catalog_.teams[event.team].members.rank_of(peer) : no_pe};
}

Members Player::members_of(const Event& event) const {
  if (!event.has(Flags::active_set)) return team_of(event);
  const auto [start, stride, size] = trace::triplet_at(event.list, 0);
  return ActiveSet{start, size > 1 ? std::countr_zero(static_cast<unsigned>(stride)) : 0, size,
                   reinterpret_cast<long*>(address(event.signal))};
}

void Player::play_init(const Event& event, const Call& call) {
  ask_for_heap(event.request.bytes);
  Bootstrap bootstrap;
  const Membership launched = backend::launch_position(call);
  if (event.ended && (event.results[0] != static_cast<unsigned>(launched.me) ||
                      event.results[1] != static_cast<unsigned>(launched.size))) {
    bootstrap = {.method = Bootstrap::Method::unique_id,
                 .unique_id = {hash_of(event.outcome.result)},
                 .rank = static_cast<int>(event.results[0]),
                 .size = static_cast<int>(event.results[1])};
  }
  teams_.clear();
  contexts_.clear();
  requests_.clear();
  initialize(call, ThreadLevel::multiple, bootstrap);
}

void Player::play_heap_call(const Event& event, const Call& call) {
  const Request& request = event.request;
  if (event.kind() == Kind::deallocate) return deallocate(call, address(event.source));
  // A request that failed was still a barrier.
  if (event.ended && event.outcome.result == 0)
    return static_cast<void>(barrier(call, ContextHandle::predefined, TeamHandle::world));
  void* block = nullptr;
  if (event.kind() == Kind::reallocate) {
    block = reallocate(call, address(event.source), request.bytes);
  } else if (event.has(Flags::zeroed)) {
    block = allocate_zeroed(call, request.bytes, 1);
  } else {
    block = allocate_aligned(call, request.operand, request.bytes);
  }
  if (block == nullptr && event.ended) give_up(catalog_, event, "the heap has no room for it");
  if (block != nullptr && event.dest)
    layout_.put(event.dest.object, find_symmetric(initialized_pe(call), block), request.bytes);
}

void Player::play_split(const Event& event, const Call& call) {
  if (event.ended && event.outcome.result != 0)
    return static_cast<void>(synchronize(call, team_of(event)));
  const SplitResult made =
      event.kind() == Kind::split_strided
          ? split_strided(call, team_of(event), trace::triplet_at(event.list, 0), 0)
          : split_2d(call, team_of(event), static_cast<int>(event.request.operand), 0, 0);
  if (made.status != 0 && event.ended) {
    give_up(catalog_, event,
            fmt::format("the split fails; {} may be too low",
                        initialized_pe(call).team_limit.setting->name));
  }
  for (std::size_t at = 0; at < event.results.size(); at += trace::words_a_team)
    adopt_team(event.results[at], at == 0 ? made.first : made.second);
}

void Player::play_context_call(const Event& event, const Call& call) {
  if (event.kind() == Kind::destroy_context) {
    if (const auto known = contexts_.extract(event.context))
      return destroy_context(call, known.mapped());
    return quiet(call, ContextHandle::predefined);
  }
  if (event.outcome.result == 0) return;
  // It is not private, since any thread of the replay may make a call.
  const ContextHandle made = create_context(call, team_of(event), false);
  if (made != ContextHandle::invalid) contexts_[event.context] = made;
}

void Player::play_transfer(const Event& event, const Call& call, Spares spares) const {
  const Request& request = event.request;
  const Shape shape = request.shape();
  const auto [context, target] = route_of(event);
  std::byte* dest = address(event.dest, spares.dest);
  std::byte* source = address(event.source, spares.source);
  const Elements elements{shape.element_bytes, shape.block_bytes / shape.element_bytes};
  if (event.kind() == Kind::get) {
    return shape.blocks != 1
               ? move_blocks(call, context, Direction::get, dest, source, shape, target)
               : get(call, context, dest, source, elements, target, completion_of(event));
  }
  if (payloads_ == Payloads::recorded && layout_.holds(event.dest, shape.dest_extent()) &&
      (!event.source || layout_.holds(event.source, shape.source_extent())))
    restore_payload(event, {source, shape.block_bytes, shape.blocks, shape.source_stride});
  if (shape.blocks != 1)
    return move_blocks(call, context, Direction::put, dest, source, shape, target);
  if (!event.has(Flags::signals))
    return put(call, context, dest, source, elements, target, completion_of(event));
  const SignalArguments signal{reinterpret_cast<std::uint64_t*>(address(event.signal)),
                               request.operand, request.atomic().op == AtomicOp::add ? 1 : 0};
  put_signal(call, context, dest, source, elements, signal, target, completion_of(event));
}

void Player::play_atomic(const Event& event, const Call& call, Spares spares) const {
  const auto [context, target] = route_of(event);
  const void* word = address(event.dest);
  const Atomic atomic = event.request.atomic();
  if (!event.has(Flags::fetches)) return update_word(call, context, word, atomic, target);
  if (!event.has(Flags::nbi))
    return static_cast<void>(exchange_word(call, context, word, atomic, target));
  exchange_word_nbi(call, context, address(event.source, spares.dest), word, atomic, target);
}

void Player::play_fence_or_quiet(const Event& event, const Call& call) const {
  const ContextHandle context = route_of(event).context;
  std::vector<int> targets(event.list.begin(), event.list.end());
  if (context == ContextHandle::predefined && event.context != 0) targets.clear();
  if (event.kind() == Kind::fence)
    return targets.empty() ? fence(call, context) : fence(call, context, targets.front());
  targets.empty() ? quiet(call, context) : quiet_pes(call, context, targets.data(), targets.size());
}

void Player::play_wait_or_test(const Event& event, const Call& call, Spares spares) const {
  const Request& request = event.request;
  const std::size_t count = request.blocks;
  if (event.dest && !layout_.holds(event.dest, event.request.shape().bytes()))
    give_up(catalog_, event, "it reads past the end of its object");
  const bool has_list = !event.list.empty();
  Condition condition{.variables = address(event.dest, spares.dest),
                      .count = count,
                      .type = request.type,
                      .comparison = static_cast<Comparison>(request.op),
                      .values = &request.operand,
                      .value_each = has_list && event.has(Flags::value_each)};
  std::vector<std::byte> values(condition.value_each ? count * request.bytes : 0);
  for (std::size_t index = 0; condition.value_each && index < count; ++index)
    std::memcpy(&values[index * request.bytes], &event.list[index], request.bytes);
  if (condition.value_each) condition.values = values.data();
  std::vector<int> excluded;
  if (has_list && event.has(Flags::excludes)) {
    excluded.assign(event.list.end() - static_cast<std::ptrdiff_t>(count), event.list.end());
    condition.excluded = excluded.data();
  }
  std::vector<std::size_t> indices(request.quantifier == Quantifier::some ? count : 0);
  const bool waits = event.kind() == Kind::wait;
  switch (request.quantifier) {
    case Quantifier::all:
      return waits ? wait_all(call, condition) : static_cast<void>(test_all(call, condition));
    case Quantifier::any:
      return static_cast<void>((waits ? wait_any<Call> : test_any<Call>)(call, condition));
    case Quantifier::some:
      return static_cast<void>(
          (waits ? wait_some<Call> : test_some<Call>)(call, condition, indices.data()));
    case Quantifier::value: return static_cast<void>(signal_wait(call, condition));
    case Quantifier::fetch:
      signal_fetch(call, static_cast<const std::uint64_t*>(condition.variables));
  }
}

void Player::run_collective(const Event& event, const Call& call, const Operands& operands) const {
  const Request& request = event.request;
  const Members members = members_of(event);
  if (event.kind() == Kind::alltoall) {
    alltoall(call, members, operands, static_cast<std::ptrdiff_t>(request.dest_stride),
             static_cast<std::ptrdiff_t>(request.source_stride));
  } else if (event.kind() == Kind::alltoallv) {
    const std::optional<BlockArrays> blocks = blocks_of(catalog_, event);
    if (!blocks) give_up(catalog_, event, "the trace lacks its counts");
    call_collective(call, CollectiveKind::alltoallv, members.team, operands, ReduceOp::sum, 0,
                    {.blocks = &blocks->dest}, {.blocks = &blocks->source});
  } else {
    call_collective(call, kind_of(event), members, operands, ReduceOp{request.op}, root_of(event));
  }
}

void Player::start_collective(const Event& event, const Call& call, const Operands& operands) {
  const Request& request = event.request;
  if (request.blocks != 0 && !(event.dest && event.source))
    give_up(catalog_, event, "it goes on after its call, in private memory");
  if (event.kind() != Kind::broadcast && event.kind() != Kind::reduce)
    give_up(catalog_, event, "only a broadcast or a reduction can be non-blocking");
  const RequestHandle made = shmemlab::start_collective(
      call, kind_of(event), team_of(event), operands, ReduceOp{request.op}, root_of(event));
  requests_[event.outcome.result] = made;
}

void Player::play_request_call(const Event& event, const Call& call) {
  const auto known = requests_.find(event.request.operand);
  if (known == requests_.end()) return;
  if (event.kind() == Kind::wait_collective) {
    wait_request(call, known->second);
  } else if (!test_request(call, known->second)) {
    return;
  }
  requests_.erase(event.request.operand);
}

void Player::play_collective(const Event& event, const Call& call, Spares spares) {
  const Request& request = event.request;
  if (event.kind() == Kind::barrier)
    return static_cast<void>(barrier(call, route_of(event).context, members_of(event)));
  // The gets of a tile are events of their own.
  if (event.kind() == Kind::sync || event.kind() == Kind::tile)
    return static_cast<void>(synchronize(call, members_of(event)));
  if (event.kind() == Kind::collect && !event.dest && request.blocks != 0)
    give_up(catalog_, event, "its dest is private memory of unknown length");
  const Operands operands{address(event.dest, spares.dest), address(event.source, spares.source),
                          request.type, request.blocks};
  const StridedRange sent{operands.source, request.bytes, request.operand / request.bytes,
                          saturating_multiply(request.source_stride, request.bytes)};
  const std::size_t spare = event.source ? 0 : spare_bytes(catalog_, event);
  if (payloads_ == Payloads::recorded &&
      (sent.extent() <= spare || layout_.holds(event.source, sent.extent())))
    restore_payload(event, sent);
  if (event.has(Flags::nbi)) return start_collective(event, call, operands);
  // A trace does not say which buffers the program has registered.
  const bool registers =
      call.rocshmem() && spare != 0 && register_buffer(call, operands.source, spare);
  run_collective(event, call, operands);
  if (registers) unregister_buffer(call, operands.source);
}

void Player::play(const Event& event, const Call& call, Spares spares) {
  if (event.is_collective()) return play_collective(event, call, spares);
  const auto lock = [&] { return reinterpret_cast<long*>(address(event.dest)); };
  if (event.kind() > Kind::kernel) initialized_pe(call);
  switch (event.kind()) {
    case Kind::initialize: return play_init(event, call);
    case Kind::finalize: return finalize(call);
    case Kind::allocate:
    case Kind::reallocate:
    case Kind::deallocate: return play_heap_call(event, call);
    case Kind::split_strided:
    case Kind::split_2d: return play_split(event, call);
    case Kind::destroy_team: return destroy_team(call, team_of(event));
    case Kind::create_context:
    case Kind::destroy_context: return play_context_call(event, call);
    case Kind::put:
    case Kind::get: return play_transfer(event, call, spares);
    case Kind::atomic: return play_atomic(event, call, spares);
    case Kind::fence:
    case Kind::quiet: return play_fence_or_quiet(event, call);
    case Kind::wait:
    case Kind::test: return play_wait_or_test(event, call, spares);
    case Kind::set_lock: return set_lock(call, lock());
    case Kind::test_lock: return static_cast<void>(test_lock(call, lock()));
    case Kind::clear_lock: return clear_lock(call, lock());
    case Kind::wait_collective:
    case Kind::test_collective: return play_request_call(event, call);
    default: return;  // The rest do nothing that other calls could see.
  }
}

}  // namespace shmemlab::replay
