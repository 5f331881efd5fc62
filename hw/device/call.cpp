#include "hw/device/call.hpp"

namespace shmemlab::device {

SHMEMLAB_KERNEL_CONSTANT State state;

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void sign(Caller& caller, Call call) {
  copy_text(caller.call, call.name);
  caller.site = call.site;
  caller.group = platform::group();
  caller.thread = platform::thread();
}

namespace {

/// Only the first thread to take `claim` writes the record.
[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void post_once(std::uint64_t& claim, Fault& fault, Call call,
                                                      Rule rule, const char* format, Detail first,
                                                      Detail second, Detail third, Detail fourth) {
  if (platform::load_relaxed(&claim) != 0 || platform::apply(&claim, {AtomicOp::set, 8, 1}) != 0)
    return;
  sign(fault.caller, call);
  fault.rule = rule;
  copy_text(fault.format, format);
  fault.details[0] = first;
  fault.details[1] = second;
  fault.details[2] = third;
  fault.details[3] = fourth;
  SHMEMLAB_ROLLED
  for (const Detail& detail : fault.details) {
    if (detail.kind != Detail::Kind::text) continue;
    copy_text(fault.text, reinterpret_cast<const char*>(detail.bits));
  }
  platform::release();
  platform::store_relaxed(&fault.ready, std::uint64_t{1});
}

}  // namespace

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void post_warning(Call call, Rule rule, const char* format,
                                                         Detail first, Detail second,
                                                         Detail third) {
  // Outside init and finalize nobody listens.
  if (state.mailbox == nullptr) platform::refuse(call.name, call.site);
  const auto number = static_cast<unsigned>(rule);
  post_once(state.counters->warnings[number], state.mailbox->warnings[number], call, rule, format,
            first, second, third, {});
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void post_fault(Call call, Rule rule, const char* format,
                                                       Detail first, Detail second, Detail third,
                                                       Detail fourth) {
  if (state.mailbox == nullptr) platform::refuse(call.name, call.site);
  post_once(state.counters->faults, state.mailbox->fault, call, rule, format, first, second, third,
            fourth);
  // The vote keeps the other lanes out of the loop until the report is written.
  while (platform::any_in_step(true)) platform::rest();
  __builtin_unreachable();
}

}  // namespace shmemlab::device
