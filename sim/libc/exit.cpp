// The ways in which a PE ends, and the handlers that run then.

#include "sim/libc/exit.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "sim/engine/process.hpp"
#include "sim/image/modules.hpp"
#include "sim/libc/pe_exit.hpp"
#include "sim/system/interpose.hpp"
#include "src/support/loaded_object.hpp"

SHMEMLAB_EXPORT int __cxa_atexit(void (*handler)(void*), void* argument, void* module) noexcept;
SHMEMLAB_EXPORT int __cxa_at_quick_exit(void (*handler)(void*), void* module) noexcept;
SHMEMLAB_EXPORT void __cxa_finalize(void* module);

namespace shmemlab::sim::libc {
namespace {

struct QuickExitHandlers {
  std::vector<void (*)(void*)> oldest_first;
};

bool holds_program_code(const LoadedObject& object) {
  return std::ranges::any_of(object.headers(), [&](const ElfW(Phdr) & header) {
    return header.p_type == PT_LOAD && is_program_code(object.memory(header).data());
  });
}

/// Whether a handler that `module` registers belongs to the running PE. The handler's own address
/// would not tell: a global string's destructor is in libstdc++.
bool is_pe_handler(const void* module) {
  static constinit std::vector<const void*>* known = nullptr;
  if (running_task == nullptr) return false;
  if (module == nullptr) return true;  // An executable that is not position-independent.
  if (known == nullptr) known = new std::vector<const void*>;
  if (std::ranges::find(*known, module) != known->end()) return true;
  const bool found = std::ranges::any_of(LoadedObject::all(), [&](const LoadedObject& object) {
    return object.contains(module) && holds_program_code(object);
  });
  if (found) known->push_back(module);
  return found;
}

void divert_exit(int status, void* /*argument*/) {
  if (running_task == nullptr) return;
  catch_inner_exits();
  exit_process(status);
}

/// The library registers handlers for the PE that calls it, as start_pes does.
bool is_emulator_code(const void* address) {
  return std::ranges::any_of(LoadedObject::all(), [&](const LoadedObject& object) {
    return object.contains(address) && object.contains(reinterpret_cast<const void*>(divert_exit));
  });
}

/// After a handler was registered for the whole job. The newest handler runs first, so
/// catch_inner_exits() must come after it, or it would run at a PE's exit.
int registered_for_job(int result) {
  if (running_task != nullptr) catch_inner_exits();
  return result;
}

}  // namespace

void catch_inner_exits() { SHMEMLAB_SYSTEM(on_exit)(divert_exit, nullptr); }

}  // namespace shmemlab::sim::libc

using namespace shmemlab::sim;
using namespace shmemlab::sim::libc;

SHMEMLAB_EXPORT void exit(int status) noexcept {
  if (running_task != nullptr) exit_process(status);
  SHMEMLAB_SYSTEM(exit)(status);
  __builtin_trap();
}

SHMEMLAB_EXPORT void _Exit(int status) noexcept {
  if (running_task != nullptr) exit_process_at_once(status);
  SHMEMLAB_SYSTEM(_Exit)(status);
  __builtin_trap();
}

SHMEMLAB_EXPORT void _exit(int status) { _Exit(status); }

SHMEMLAB_EXPORT void quick_exit(int status) noexcept {
  if (running_task == nullptr) SHMEMLAB_SYSTEM(quick_exit)(status);
  auto& handlers = PerProcess<QuickExitHandlers>::current().oldest_first;
  while (!handlers.empty()) {
    const auto handler = handlers.back();
    handlers.pop_back();
    handler(nullptr);
  }
  exit_process_at_once(status);
}

// `atexit` and `at_quick_exit` are linked into each module, and call these with its handle.
int __cxa_atexit(void (*handler)(void*), void* argument, void* module) noexcept {
  if (!is_pe_handler(module)) {
    return registered_for_job(SHMEMLAB_SYSTEM(__cxa_atexit)(handler, argument, module));
  }
  at_process_exit([handler, argument](int) { handler(argument); }, module);
  return 0;
}

int __cxa_at_quick_exit(void (*handler)(void*), void* module) noexcept {
  if (!is_pe_handler(module)) return SHMEMLAB_SYSTEM(__cxa_at_quick_exit)(handler, module);
  PerProcess<QuickExitHandlers>::current().oldest_first.push_back(handler);
  return 0;
}

void __cxa_finalize(void* module) {
  if (!is_pe_handler(module)) return SHMEMLAB_SYSTEM(__cxa_finalize)(module);
  run_exit_handlers(running_task->process->exit_status, module);
}

SHMEMLAB_EXPORT int on_exit(void (*handler)(int, void*), void* argument) noexcept {
  const auto* code = reinterpret_cast<const void*>(handler);
  if (running_task == nullptr || (!is_program_code(code) && !is_emulator_code(code))) {
    return registered_for_job(SHMEMLAB_SYSTEM(on_exit)(handler, argument));
  }
  at_process_exit([handler, argument](int status) { handler(status, argument); });
  return 0;
}
