// `exec` would replace the one process, and with it every PE.

#include <unistd.h>

#include <cstdarg>
#include <vector>

#include "sim/machine/emulated_job.hpp"
#include "sim/system/interpose.hpp"
#include "src/backend/misuse.hpp"

namespace shmemlab::sim::libc {
namespace {

void refuse_among_pes(const Call& call) {
  if (running_task == nullptr || this_job().options.pes == 1) return;
  fatal_misuse(call, Rule::unsupported,
               "a PE cannot replace its program; fork first, or start that program from a script");
}

/// The arguments of `execl` and its like, with the null pointer that ends them.
std::vector<char*> listed_arguments(const char* first, std::va_list rest) {
  std::vector<char*> arguments{const_cast<char*>(first)};
  while (arguments.back() != nullptr) arguments.push_back(va_arg(rest, char*));
  return arguments;
}

}  // namespace
}  // namespace shmemlab::sim::libc

using namespace shmemlab::sim::libc;

#define EXEC(name, PARAMETERS, ...) \
  SHMEMLAB_EXPORT int name PARAMETERS noexcept { \
    refuse_among_pes(SHMEMLAB_THIS_CALL()); \
    return SHMEMLAB_SYSTEM(name)(__VA_ARGS__); \
  }
EXEC(execv, (const char* file, char* const* arguments), file, arguments)
EXEC(execvp, (const char* file, char* const* arguments), file, arguments)
EXEC(execve, (const char* file, char* const* arguments, char* const* variables), file, arguments,
     variables)
EXEC(execvpe, (const char* file, char* const* arguments, char* const* variables), file, arguments,
     variables)
EXEC(fexecve, (int file, char* const* arguments, char* const* variables), file, arguments,
     variables)

#define EXEC_LIST(name, ...) \
  SHMEMLAB_EXPORT int name(const char* file, const char* first, ...) noexcept { \
    refuse_among_pes(SHMEMLAB_THIS_CALL()); \
    std::va_list rest; \
    va_start(rest, first); \
    const std::vector<char*> arguments = listed_arguments(first, rest); \
    const int result = __VA_ARGS__; \
    va_end(rest); \
    return result; \
  }
EXEC_LIST(execl, execv(file, arguments.data()))
EXEC_LIST(execlp, execvp(file, arguments.data()))
EXEC_LIST(execle, execve(file, arguments.data(), va_arg(rest, char**)))
