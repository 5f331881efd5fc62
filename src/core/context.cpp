#include "src/core/context.hpp"

#include <utility>

#include "src/backend/misuse.hpp"
#include "src/pe/wording.hpp"

namespace shmemlab {
namespace {

const Limit& limit_for(const Pe& pe, const Call& call) {
  return call.on_device ? pe.device_context_limit : pe.context_limit;
}

[[noreturn]] void report_invalid(const Pe& pe, const Call& call) {
  std::string cause;
  if (const Call& refused = pe.refused_context.call; refused.name != nullptr) {
    const Limit& limit = limit_for(pe, refused);
    const bool host_pool = limit.setting == &settings::rocshmem_max_host_contexts;
    cause = fmt::format("\n{} failed: the PE had its {} contexts ({}{})", call_at(refused),
                        limit.value, limit.setting->name,
                        host_pool ? "; ROCSHMEM_MAX_NUM_CONTEXTS is the limit for kernels" : "");
  }
  fatal_misuse(call, Rule::invalid_handle, "the context is CTX_INVALID{}", cause);
}

/// What is left of a destroyed context, if using it is allowed: its team's numbers.
[[gnu::cold]] Context stale_context(Pe& pe, const Call& call, ContextHandle handle) {
  if (handle == ContextHandle::invalid) report_invalid(pe, call);
  if (!pe.contexts.was_issued(handle)) {
    fatal_misuse(call, Rule::invalid_handle, "{:#x} is not a context that this PE was given",
                 static_cast<std::uint64_t>(handle));
  }
  Context stand_in = usable_context(pe, call, ContextHandle::predefined);
  if (const auto* entry = pe.contexts.find(handle)) {
    misuse(call, Rule::stale_context, "the context was destroyed by {}", call_at(entry->destroyed));
    stand_in.members = entry->value.members;
  } else {
    misuse(call, Rule::stale_context, "the context has been destroyed");
  }
  return stand_in;
}

Context device_default(Pe& pe) {
  if (pe.device_endpoint == nullptr) pe.device_endpoint = &backend::open_endpoint();
  return {.endpoint = pe.device_endpoint, .members = {0, 1, pe.job.size}, .on_device = true};
}

void close(const Call& call, backend::Endpoint& endpoint) {
  HostTransport(call, endpoint).quiet();
  backend::close_endpoint(endpoint);
}

template <class Predicate>
std::vector<ContextHandle> live_contexts(const Pe& pe, const Predicate& wanted) {
  const std::lock_guard lock(pe.tables);
  return pe.contexts.live_handles(wanted);
}

}  // namespace

void create_default_context(Pe& pe) {
  if (pe.job.production()) pe.contexts.make_slots(1 + pe.context_limit.value);
  pe.contexts.predefine(0, {&backend::open_endpoint(), TeamHandle::world, {0, 1, pe.job.size}});
}

ContextHandle open_context(Pe& pe, const Call& call, TeamHandle team, Triplet members,
                           bool is_private) {
  const Limit& limit = limit_for(pe, call);
  std::unique_lock lock(pe.tables);
  const std::size_t on_host = pe.contexts.created() - pe.device_contexts;
  if ((call.on_device ? pe.device_contexts : on_host) >= limit.value) {
    pe.refused_context = {call};
    lock.unlock();
    warn(call, "no context is created: the PE already has {} ({})", limit.value,
         limit.setting->name);
    return ContextHandle::invalid;
  }
  if (call.on_device) ++pe.device_contexts;
  const ContextHandle handle = pe.contexts.insert(
      pe.contexts.free_slot(), {&backend::open_endpoint(), team, members, is_private,
                                backend::this_thread(), call.on_device});
  lock.unlock();
  emit(pe, call, {Operation::context, handle});
  note(pe, call, {.operation = Operation::context, .context = handle, .stage = Stage::taken});
  return handle;
}

// Another thread may have closed it first, during a quiet of the caller's.
void close_context(Pe& pe, const Call& call, ContextHandle handle) {
  std::unique_lock lock(pe.tables);
  const auto* entry = pe.contexts.find(handle);
  if (entry == nullptr || !entry->live) return;
  if (entry->value.on_device) --pe.device_contexts;
  backend::Endpoint& endpoint = *entry->value.endpoint;
  pe.contexts.erase(call, handle);
  lock.unlock();
  close(call, endpoint);
}

void close_team_contexts(Pe& pe, const Call& call, TeamHandle team) {
  const auto on_team = [team](const Context& context) { return context.team == team; };
  for (const ContextHandle handle : live_contexts(pe, on_team)) {
    if (const auto* entry = pe.contexts.find(handle); entry != nullptr && entry->value.is_private) {
      misuse(call, Rule::private_context, "the team still has a private context");
    }
    close_context(pe, call, handle);
  }
}

void close_all_contexts(Pe& pe, const Call& call) {
  for (const ContextHandle handle : live_contexts(pe, [](const Context&) { return true; })) {
    close_context(pe, call, handle);
  }
  if (auto* endpoint = std::exchange(pe.device_endpoint, nullptr)) close(call, *endpoint);
}

Context check_context(Pe& pe, const Call& call, ContextHandle handle) {
  const auto* entry = pe.contexts.find(handle);
  if (entry == nullptr || !entry->live) {
    if (handle == ContextHandle::predefined) {
      fatal_misuse(call, Rule::before_init, "another thread of the PE is finalizing the library");
    }
    return stale_context(pe, call, handle);
  }
  if (entry->value.on_device != call.on_device) {
    if (handle == ContextHandle::predefined) return device_default(pe);
    fatal_misuse(call, Rule::wrong_side, "the context belongs to {}",
                 call.on_device ? "the host" : "a kernel");
  }
  if (entry->value.is_private && entry->value.creator != backend::this_thread()) {
    misuse(call, Rule::private_context, "the context is private to another thread");
  }
  return entry->value;
}

void complete(Pe& pe, const Call& call, ContextHandle handle) {
  HostTransport(call, *usable_context(pe, call, handle).endpoint).quiet();
}

void for_each_device_endpoint(Pe& pe, FunctionRef<void(backend::Endpoint&)> visit) {
  if (pe.device_endpoint != nullptr) visit(*pe.device_endpoint);
  if (pe.device_contexts == 0) return;
  const auto on_device = [](const Context& context) { return context.on_device; };
  for (const ContextHandle handle : live_contexts(pe, on_device)) {
    // Another kernel may have destroyed it during an earlier visit.
    const auto* entry = pe.contexts.find(handle);
    if (entry != nullptr && entry->live) visit(*entry->value.endpoint);
  }
}

void complete_kernel_operations() {
  const Call call{"the end of a stream's work", nullptr, Dialect::rocshmem, true};
  for_each_device_endpoint(backend::this_pe(call), [&](backend::Endpoint& endpoint) {
    HostTransport(call, endpoint).quiet();
  });
}

}  // namespace shmemlab
