#include "tools/command/launcher.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstring>

#include "src/settings/settings.hpp"
#include "tools/common/mpirun.hpp"
#include "tools/driver/flags.hpp"
#include "tools/driver/installation.hpp"

namespace shmemlab::tools {

bool is_launcher_name(const std::string& name) {
  return is_one_of(name, {"mpirun", "mpiexec", "oshrun", "shmemrun"});
}

int launch_as(const std::string& name, const Words& words, const CLI::App& run) {
  if (!words.empty() && is_one_of(words[0], {"--version", "-version", "-V"})) {
    fmt::print("{} (shmemlab) {}\n", name, SHMEMLAB_VERSION);
    return 0;
  }
  if (!words.empty() && is_one_of(words[0], {"--help", "-help", "-h"})) {
    fmt::print(
        "Usage: {0} -n N [OPTIONS] PROGRAM [ARGS]\n\n"
        "Runs a program on shmemlab's emulator. It takes the usual options of Open MPI and MPICH,\n"
        "of which those for hosts, binding and transports change nothing, and those of\n"
        "`shmemlab run`.\n\n"
        "Example:\n  {0} -np 8 -x ROCSHMEM_HEAP_SIZE=64M --seed 3 ./ring\n",
        name);
    return 0;
  }
  const Launch launch = translate_mpirun(words, [&](const std::string& flag) {
    const CLI::Option* option = run.get_option_no_throw(flag);
    if (option == nullptr) return OwnOption::none;
    return needs_value(*option) ? OwnOption::takes_value : OwnOption::flag;
  });
  if (launch.folder && chdir(launch.folder->c_str()) != 0)
    throw UsageError(fmt::format("cannot enter '{}': {}", *launch.folder, std::strerror(errno)));
  Words command{installed_file("bin/shmemlab"), "run"};
  append(command, launch.run_arguments);
  become(command.front(), command);
}

}  // namespace shmemlab::tools
