#include "tools/trace/export/export.hpp"

#include "src/settings/settings.hpp"
#include "tools/trace/export/perfetto.hpp"
#include "tools/trace/option_values.hpp"
#include "tools/trace/otf2/conversion.hpp"

namespace shmemlab::trace::inspect {

int export_trace(const Options& options) {
  constexpr std::array<std::string_view, 2> formats{"perfetto", "otf2"};
  const bool wants_otf2 = choice_option("--format", options.format, formats) == 1;
  const OpenTrace trace(options.file, options);
  const Clock clock = clock_option(options.clock, trace.description());
  const std::string output = options.output.value_or("");
  if (!wants_otf2) {
    export_perfetto(trace, clock, output);
  } else {
#ifdef SHMEMLAB_HAS_OTF2
    export_otf2(trace, clock, output);
#else
    throw UsageError(
        "this build cannot write OTF2: install OTF2 3 (libopen-trace-format2-dev), and build "
        "again");
#endif
  }
  return 0;
}

}  // namespace shmemlab::trace::inspect
