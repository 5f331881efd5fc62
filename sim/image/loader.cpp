#include "sim/image/loader.hpp"

#include <algorithm>
#include <unordered_map>

#include "sim/system/sanitizer.hpp"
#include "src/support/bits.hpp"

namespace shmemlab::sim {
namespace {

/// A gap after each placed variable, so that an address just past it is in no other.
constexpr std::size_t red_zone = 32;
constexpr std::size_t cache_line = 64;

bool has(const abi::Variable& variable, abi::Variable::Flags flag) {
  return (variable.flags & flag) != 0;
}

std::byte* linked_address(const abi::Variable& variable) {
  if (!has(variable, abi::Variable::per_thread)) return static_cast<std::byte*>(variable.original);
  return reinterpret_cast<std::byte* (*)()>(variable.original)();
}

/// The linker or the loader may take an inline variable from a file where it is a constant, though
/// device code in another has made it writable. It then cannot be swapped, and other code cannot
/// change it.
bool is_read_only(Bytes variable, const std::vector<LoadedObject>& objects) {
  return std::ranges::any_of(objects, [&](const LoadedObject& object) {
    return std::ranges::any_of(object.headers(), [&](const ElfW(Phdr) & header) {
      const Bytes memory = object.memory(header);
      return (header.p_type == PT_GNU_RELRO ||
              (header.p_type == PT_LOAD && (header.p_flags & PF_W) == 0)) &&
             overlap(variable.data(), variable.size(), memory.data(), memory.size());
    });
  });
}

}  // namespace

void Image::Loader::run() {
  find_definitions();
  find_pinned();
  record_fixups();
  place(per_pe_, batch_.per_pe, image_.per_pe_);
  place(per_thread_, batch_.per_thread, image_.per_thread_);
  // Before the rest is swapped: a module without markers has its descriptors in swapped memory.
  fill_descriptors();
  swap_rest(per_pe_, batch_.per_pe, image_.per_pe_, &Module::data);
  swap_rest(per_thread_, batch_.per_thread, image_.per_thread_, &Module::thread_data);
  for (const Module& module : batch_.modules) {
    for (const Bytes memory : module.code_and_constants) {
      image_.add_segment({memory.data(), 0, memory.size(), nullptr, &module, false});
    }
  }
}

template <class Action>
void Image::Loader::for_each_variable(const Action& action) const {
  for (const Module& module : batch_.modules) {
    for (const abi::Unit* unit : module.units) {
      for (abi::Variable& variable : std::span(unit->variables, unit->variable_count)) {
        action(variable, module);
      }
    }
  }
}

void Image::Loader::find_definitions() {
  for_each_variable([&](const abi::Variable& variable, const Module& module) {
    std::byte* linked = linked_address(variable);
    if (!has(variable, abi::Variable::defined) || image_.placements_.contains(linked)) return;
    Definition& definition =
        (has(variable, abi::Variable::per_thread) ? per_thread_ : per_pe_)[linked];
    if (definition.descriptor == nullptr || variable.bytes > definition.linked.size()) {
      definition = {{linked, variable.bytes}, &variable, &module};
    }
  });
}

void Image::Loader::find_pinned() {
  std::unordered_multimap<std::string_view, Definition*> exported;
  for (Definitions* definitions : {&per_pe_, &per_thread_}) {
    for (auto& [linked, definition] : *definitions) {
      if (has(*definition.descriptor, abi::Variable::exported))
        exported.emplace(definition.descriptor->name, &definition);
    }
  }
  if (exported.empty()) return;
  const std::vector<LoadedObject> objects = LoadedObject::all();
  for_each_foreign_reference([&](std::string_view name) {
    const auto [first, last] = exported.equal_range(name);
    std::for_each(first, last, [&](const auto& entry) {
      entry.second->pinned = !is_read_only(entry.second->linked, objects);
    });
  });
}

void Image::Loader::record_fixups() {
  for (const Module& module : batch_.modules) {
    for (const abi::Unit* unit : module.units) {
      for (const abi::Fixup& fixup : std::span(unit->fixups, unit->fixup_count)) {
        const abi::Variable& holder = unit->variables[fixup.holder];
        const abi::Variable& target = unit->variables[fixup.target];
        const bool per_thread = has(holder, abi::Variable::per_thread);
        const Definitions& definitions = per_thread ? per_thread_ : per_pe_;
        std::byte* linked = linked_address(holder);
        if (!definitions.contains(linked)) continue;
        std::uintptr_t value = 0;
        copy_unchecked(reinterpret_cast<std::byte*>(&value), linked + fixup.offset, sizeof value);
        const auto addend = static_cast<std::ptrdiff_t>(value - address_of(linked_address(target)));
        (per_thread ? batch_.per_thread : batch_.per_pe)
            .fixups.push_back({&holder, &target, fixup.offset, addend});
      }
    }
  }
}

void Image::Loader::place(const Definitions& definitions, Block& block, const Scope& scope) {
  std::vector<const Definition*> placed;
  for (const auto& [linked, definition] : definitions) {
    if (!definition.pinned) placed.push_back(&definition);
  }
  if (placed.empty()) return;
  // Small variables first: they then share pages, however large the arrays are.
  std::ranges::stable_sort(placed, {},
                           [&](const Definition* d) { return d->linked.size() >= page_size(); });

  std::vector<std::size_t> offsets;
  std::size_t alignment = cache_line;
  for (const Definition* definition : placed) {
    const std::size_t own_alignment = std::max<std::size_t>(definition->descriptor->alignment, 8);
    alignment = std::max(alignment, own_alignment);
    offsets.push_back(align_up(block.stride, own_alignment));
    block.stride = offsets.back() + definition->linked.size() + red_zone;
  }
  block.stride = align_up(block.stride, alignment);
  block.copies = Region::reserve(saturating_multiply(block.stride, scope.owners),
                                 "the program's static data", alignment);

  const bool per_pe = &scope == &image_.per_pe_;
  if (per_pe) add_leak_roots(block.copies.base(), block.copies.bytes());
  for (std::size_t i = 0; i < placed.size(); ++i) {
    const Definition& definition = *placed[i];
    std::byte* base = block.copies.base() + offsets[i];
    // A weak definition that says zero may have lost to another, so only large ones are believed.
    if (!has(*definition.descriptor, abi::Variable::zero) || definition.linked.size() < mib) {
      block.initial.add(offsets[i], definition.linked);
    }
    image_.placements_[definition.linked.data()] = {base, block.stride};
    if (!per_pe) continue;
    image_.add_segment({base, block.stride, definition.linked.size(), definition.descriptor->name,
                        definition.module});
    if (has_memory_checker())
      block.red_zones.emplace_back(base + definition.linked.size(), red_zone);
  }
}

void Image::Loader::swap_rest(const Definitions& definitions, Block& block, Scope& scope,
                              std::vector<Bytes> Module::* ranges) {
  block.first_range = scope.swapped.ranges();
  const auto swap = [&](Bytes memory, const Module& module, const char* symbol) {
    if (memory.empty()) return;
    const bool per_pe = &scope == &image_.per_pe_;
    scope.swapped.add(memory, per_pe && symbol == nullptr ? module.zero_from : nullptr,
                      module.is_host_only ? SwappedMemory::Users::host : SwappedMemory::Users::all);
    if (per_pe) image_.add_segment({memory.data(), 0, memory.size(), symbol, &module});
  };
  for (const Module& module : batch_.modules) {
    for (const Bytes range : module.*ranges) {
      std::byte* begin = range.data();
      std::byte* end = range.data() + range.size();
      for (auto next = definitions.lower_bound(begin);
           next != definitions.end() && next->first < end; ++next) {
        if (next->second.pinned) continue;
        swap({begin, std::max(begin, next->first)}, module, nullptr);
        begin = std::min(end, next->first + next->second.linked.size());
      }
      swap({begin, end}, module, nullptr);
    }
  }
  for (const auto& [linked, definition] : definitions) {
    if (definition.pinned && !scope.swapped.covers(linked)) {
      swap(definition.linked, *definition.module, definition.descriptor->name);
    }
  }
  block.last_range = scope.swapped.ranges();
}

void Image::Loader::fill_descriptors() const {
  for_each_variable([&](abi::Variable& variable, const Module&) {
    std::byte* linked = linked_address(variable);
    const Placement& placement =
        image_.placements_.try_emplace(linked, Placement{linked, 0}).first->second;
    variable.base = placement.base;
    variable.stride = placement.stride;
  });
}

void* own_copy(void* address) {
  for (const LoadedObject& object : LoadedObject::all()) {
    for (const void* note : notes_of(object, abi::Note::unit)) {
      const auto& unit = *static_cast<const abi::Unit*>(note);
      for (const auto& variable : std::span(unit.variables, unit.variable_count)) {
        if (variable.stride != 0 && linked_address(variable) == address)
          return running_copy(variable);
      }
    }
  }
  return address;
}

}  // namespace shmemlab::sim
