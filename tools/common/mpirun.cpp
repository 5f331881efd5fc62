#include "tools/common/mpirun.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "src/settings/settings.hpp"

namespace shmemlab::tools {
namespace {

enum class Meaning : std::uint8_t { nothing, pes, pes_a_node, mapping, variable, folder };

struct Options {
  Meaning meaning;
  std::size_t values;
  std::string_view names;  ///< Separated by spaces. Each may be typed with one dash or two.
};

constexpr auto mpirun_options = std::to_array<Options>({
    {Meaning::pes, 1, " n np c "},
    {Meaning::pes_a_node, 1, " N npernode ppn perhost "},
    {Meaning::mapping, 1, " map-by "},
    {Meaning::variable, 1, " x "},
    {Meaning::variable, 2, " env genv "},
    {Meaning::folder, 1, " wdir wd "},
    // Where processes run, how they talk, and what the launcher prints.
    {Meaning::nothing, 0,
     " oversubscribe nooversubscribe allow-run-as-root use-hwthread-cpus bind-to-core "
     "bind-to-socket bind-to-none bycore bynode byslot nolocal report-bindings display-map "
     "display-allocation tag-output timestamp-output l prepend-rank print-all-exitcodes q quiet v "
     "verbose envall genvall get-stack-traces report-state-on-timeout noprefix "
     "enable-orterun-prefix-by-default "},
    {Meaning::nothing, 1,
     " H host hosts hostfile machinefile f default-hostfile rankfile rf bind-to rank-by cpu-set "
     "cpu-list cpus-per-proc cpus-per-rank cpu-bind membind prefix launcher launcher-exec "
     "bootstrap rmk iface envlist genvlist am tune display "},
    {Meaning::nothing, 2, " mca gmca omca pmixmca prtemca "},
});

class Translator {
 public:
  Translator(const Words& words, FunctionRef<OwnOption(const std::string&)> own)
      : words_(words), own_(own) {}

  Launch translate() {
    while (next_ < words_.size() && words_[next_].starts_with('-')) {
      const std::string& word = words_[next_++];
      if (word == "--") break;
      take_option(word);
    }
    const Words program(words_.begin() + static_cast<std::ptrdiff_t>(next_), words_.end());
    if (program.empty()) throw UsageError("there is no program to run");
    if (std::ranges::find(program, ":") != program.end())
      throw UsageError("':' is not supported: all PEs of the emulator run one program");
    const std::string fallback(settings::pes.text().value_or("1"));
    append(launch_.run_arguments, {"-n", pes_.value_or(pes_a_node_.value_or(fallback))});
    append(launch_.run_arguments, program);
    return launch_;
  }

 private:
  void take_option(const std::string& word) {
    const std::size_t equals = word.find('=');
    const std::string flag = word.substr(0, equals);
    const std::string name = flag.substr(flag.starts_with("--") ? 2 : 1);
    Words values;
    if (equals != std::string::npos) values.push_back(word.substr(equals + 1));

    const auto* known = std::ranges::find_if(mpirun_options, [&](const Options& options) {
      return options.names.find(" " + name + " ") != std::string_view::npos;
    });
    if (known != mpirun_options.end()) {
      while (values.size() < known->values) {
        // MPICH takes `-env NAME=VALUE` too.
        if (known->meaning == Meaning::variable && !values.empty() &&
            values[0].find('=') != std::string::npos) {
          break;
        }
        values.push_back(value_for(flag));
      }
      return obey(known->meaning, values);
    }
    const OwnOption kind = own_("--" + name);
    if (kind == OwnOption::none)
      throw UsageError(fmt::format("the emulator's launcher has no option '{}'", flag));
    launch_.run_arguments.push_back("--" + name);
    if (kind == OwnOption::takes_value)
      launch_.run_arguments.push_back(values.empty() ? value_for(flag) : values[0]);
  }

  std::string value_for(const std::string& flag) {
    if (next_ == words_.size()) throw UsageError(fmt::format("{} needs a value", flag));
    return words_[next_++];
  }

  void obey(Meaning meaning, const Words& values) {
    if (meaning == Meaning::pes) pes_ = values[0];
    if (meaning == Meaning::pes_a_node) pes_a_node_ = values[0];
    if (meaning == Meaning::folder) launch_.folder = values[0];
    if (meaning == Meaning::mapping && values[0].starts_with("ppr:"))
      pes_a_node_ = values[0].substr(4, values[0].find(':', 4) - 4);
    if (meaning != Meaning::variable) return;
    const std::string entry = values.size() == 2 ? values[0] + "=" + values[1] : values[0];
    // `-x NAME` passes on a variable that the PEs have anyway.
    if (entry.find('=') != std::string::npos) append(launch_.run_arguments, {"--env", entry});
  }

  const Words& words_;
  FunctionRef<OwnOption(const std::string&)> own_;
  std::size_t next_ = 0;
  std::optional<std::string> pes_;
  std::optional<std::string> pes_a_node_;
  Launch launch_;
};

}  // namespace

Launch translate_mpirun(const Words& words, FunctionRef<OwnOption(const std::string&)> own) {
  return Translator(words, own).translate();
}

}  // namespace shmemlab::tools
