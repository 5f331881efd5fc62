// The device pass is for the CPU, so clang refuses the constraints and the clobbers of AMD's
// assembly that x86 lacks. The plugin needs neither, and the pass is run again on copies of the
// files in which they are spelt as x86's.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "tools/common/exec.hpp"

namespace shmemlab::tools {

class AssemblyCopies {
 public:
  /// Copies the files in which clang's messages have such errors. Returns false if none is new.
  bool add(const std::string& messages);

  /// Has clang read the copies in the place of the files.
  [[nodiscard]] const Words& flags() const { return flags_; }

 private:
  std::set<std::string> files_;
  std::vector<Descriptor> copies_;
  Words flags_;
};

}  // namespace shmemlab::tools
