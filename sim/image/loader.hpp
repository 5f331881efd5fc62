#pragma once

#include <map>
#include <vector>

#include "sim/image/image.hpp"

namespace shmemlab::sim {

/// Decides where each variable of a new batch lives, and fills in the plugin's descriptors.
class Image::Loader {
 public:
  Loader(Image& image, Batch& batch) : image_(image), batch_(batch) {}
  void run();

 private:
  /// A variable that the plugin compiled. Several object files may define it.
  struct Definition {
    Bytes linked;
    const abi::Variable* descriptor = nullptr;
    const Module* module = nullptr;
    bool pinned = false;  ///< Foreign code uses its linked address, so it must be swapped there.
  };
  using Definitions = std::map<std::byte*, Definition>;

  template <class Action>
  void for_each_variable(const Action& action) const;
  void find_definitions();
  void find_pinned();
  void record_fixups();
  void place(const Definitions& definitions, Block& block, const Scope& scope);
  void swap_rest(const Definitions& definitions, Block& block, Scope& scope,
                 std::vector<Bytes> Module::* ranges);
  void fill_descriptors() const;

  Image& image_;
  Batch& batch_;
  Definitions per_pe_;
  Definitions per_thread_;
};

}  // namespace shmemlab::sim
