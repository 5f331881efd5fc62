#include "hw/process/reports.hpp"

#include <pthread.h>

#include <mutex>
#include <set>

#include "hw/job/job.hpp"
#include "hw/process/endings.hpp"
#include "src/pe/symmetric.hpp"
#include "src/pe/wording.hpp"
#include "src/symbols/symbols.hpp"

namespace shmemlab::hw {
namespace {

std::string account_of(std::string_view caller, const Call& call, std::string_view what) {
  return fmt::format("{}{}{} called {}: {}\n", caller, caller.empty() ? "" : " of ", own_name(),
                     describe_call(call), indented(what));
}

std::string describe_address(const void* address) {
  if (const std::optional<std::size_t> offset = backend::heap_offset(address)) {
    return describe(the_pe, {Segment::heap, *offset});
  }
  const std::lock_guard lock(symbols_mutex);
  const auto [name, offset, bytes, symbol] = variable_at(address);
  if (name.empty()) return fmt::format("the word at {}", address);
  return offset == 0 ? fmt::format("`{}`", name) : fmt::format("byte {} of `{}`", offset, name);
}

bool is_first(const void* topic, Rule rule) {
  static std::mutex mutex;
  static auto& topics = *new std::set<std::pair<const void*, Rule>>;
  const std::lock_guard lock(mutex);
  return topics.emplace(topic, rule).second;
}

}  // namespace

std::timed_mutex symbols_mutex;

void report_misuse(std::string_view caller, const Call& call, Rule rule, std::string_view what) {
  end_job(finding_exit_status,
          Finding{Finding::Kind::misuse,
                  fmt::format("{}  Fix: {}.\n  The rule is {}.\n", account_of(caller, call, what),
                              info(rule).fix, info(rule).name)});
}

void warn_of_misuse(std::string_view caller, const Call& call, Rule rule, std::string_view what) {
  report({Finding::Kind::warning,
          fmt::format("{}: {}", info(rule).name, account_of(caller, call, what))});
}

std::string describe_call(const Call& call) {
  return call.site != nullptr ? call_at(call) : call.name;
}

std::string describe_wait(const Awaited& awaited) {
  return describe_wait(
      {[](const void* address) { return describe_address(address); },
       [](const void* address, std::size_t bytes) { return HostTransport::load(address, bytes); }},
      awaited, static_cast<int>(awaited.peer));
}

}  // namespace shmemlab::hw

namespace shmemlab::backend {

using namespace hw;

// The job goes on, as it would with any other library.
void report_survivable(const Call& call, Rule rule, std::string_view what) {
  if (is_first(call.site, rule)) warn_of_misuse(name_caller(), call, rule, what);
}

void report_fatal(const Call& call, Rule rule, std::string_view what) {
  report_misuse(name_caller(), call, rule, what);
}

bool first_warning(const void* topic) { return is_first(topic, Rule::unsupported); }

// What rocSHMEM itself would refuse works here.
void warn(const Call& call, Severity severity, std::string_view what) {
  if (severity == Severity::warning)
    report({Finding::Kind::warning, account_of(name_caller(), call, what)});
}

void observe(const Call& call, const Event& event) {
  print_message(fmt::format("shmemlab: {}: {}\n", own_name(), describe_event(the_pe, call, event)));
}

std::string describe_site(const Call& call) {
  if (call.site == nullptr) return "an unknown place";
  const std::lock_guard lock(symbols_mutex);
  return users_frame(frames_at(byte_at(call.site, 0) - 1)).place;
}

std::string describe_segment(Segment /*segment*/) { return "the program's static data"; }

std::string describe_private(const void* address) {
  if (is_device_memory(address)) return "in device memory outside the heap";
  pthread_attr_t attributes;
  void* stack = nullptr;
  std::size_t bytes = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &stack, &bytes);
    pthread_attr_destroy(&attributes);
  }
  return overlap(address, 1, stack, bytes) ? "on the stack" : "in the process's private memory";
}

}  // namespace shmemlab::backend
