// The program's own modules (its executable and its shared libraries), as the loader left them.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/abi/abi.hpp"
#include "src/support/function_ref.hpp"
#include "src/support/loaded_object.hpp"

namespace shmemlab::sim {

using Bytes = std::span<std::byte>;
using Constructor = void (*)(int, char**, char**);

struct Module {
  std::string name;
  const void* identity = nullptr;
  bool has_markers = false;      ///< The drivers linked it.
  bool was_loaded_late = false;  ///< It was loaded by dlopen.
  /// Only the host's threads use its data: it is a system library's, or an interpreter's.
  bool is_host_only = false;
  std::vector<const abi::Unit*> units;
  std::vector<Bytes> code_and_constants;
  /// Writable memory that code built without the plugin may use at its linked address.
  std::vector<Bytes> data;
  std::vector<Bytes> thread_data;
  const std::byte* zero_from = nullptr;  ///< Where the part that the file does not hold begins.
  /// These are taken from the dynamic loader, which would run them once and not for each PE.
  std::vector<Constructor> constructors;
  std::vector<Constructor> destructors;
};

/// The copy that the running PE or thread sees.
inline std::byte* running_copy(const abi::Variable& variable) {
  return variable.base + (variable.stride * *variable.index);
}

inline std::vector<const void*> notes_of(const LoadedObject& object, abi::Note kind) {
  return object.notes(abi::note_owner, static_cast<unsigned>(kind));
}

/// Calls `load`, and holds back the constructors of the modules that it loads.
void claim_modules_during(FunctionRef<void()> load);
/// The modules that have been claimed since the last call, each after those it depends on.
std::vector<Module> take_new_modules();
/// The identities of the object at `address` and of all that it needs, each after those it needs.
std::vector<const void*> dependencies_of(const void* address);

/// Calls `action` with each name of data that code built without the plugin refers to, in any
/// loaded module, the system's included.
void for_each_foreign_reference(FunctionRef<void(std::string_view)> action);

/// Whether the address is in the code of one of the program's own modules. Safe in a signal
/// handler.
bool is_program_code(const void* address);
/// The same, but not for a module that is only the host's. Reports leave such frames out.
bool is_users_code(const void* address);

}  // namespace shmemlab::sim
