#include "src/backend/misuse.hpp"

#include <algorithm>
#include <array>

#include "src/support/parse.hpp"

namespace shmemlab {
namespace {

constexpr auto rules = std::to_array<RuleInfo>({
    {Rule::before_init, "before-init", true, "call the library only between init and finalize"},
    {Rule::bad_pe, "bad-pe", true,
     "number PEs from 0 within the team; a team's context takes the team's numbers"},
    {Rule::not_symmetric, "not-symmetric", true,
     "pass your own address of a symmetric allocation, or on the host of one of the program's own "
     "globals"},
    {Rule::out_of_bounds, "out-of-bounds", true,
     "check the size of the object, and whether the count is in elements or bytes"},
    {Rule::use_after_free, "use-after-free", true, "free the block after its last use"},
    {Rule::uninitialized, "uninitialized", true,
     "write the memory before its first use, as with hipMemset or a calloc; new memory holds what "
     "its last user left"},
    {Rule::bad_free, "bad-free", true, "free each block once, by the address that it started at"},
    {Rule::null_pointer, "null-pointer", false, "check that the allocation succeeded"},
    {Rule::misaligned, "misaligned", true, "align the address to its type, or use a `mem` call"},
    {Rule::bad_operator, "bad-operator", true,
     "use this API's named constants; other libraries number them differently"},
    {Rule::bad_argument, "bad-argument", false, "pass a value in the documented range"},
    {Rule::stale_team, "stale-team", true, "destroy the team after its last use"},
    {Rule::stale_context, "stale-context", true, "destroy the context after its last use"},
    {Rule::invalid_handle, "invalid-handle", false,
     "check the result of the call that made the handle; non-members get an invalid team"},
    {Rule::predefined_handle, "predefined-handle", true, "destroy only what the program created"},
    {Rule::private_context, "private-context", true,
     "use and destroy a private context in the thread that created it, before its team goes"},
    {Rule::collective_mismatch, "collective-mismatch", true,
     "make the same collective calls, in the same order and with the same arguments, on all "
     "members; allocating and freeing are collectives too"},
    {Rule::allocation_mismatch, "allocation-mismatch", true,
     "ask for the same size on all PEs: the largest that any of them needs"},
    {Rule::buffer_mismatch, "buffer-mismatch", true,
     "pass the same symmetric source and dest on all members"},
    {Rule::unfinished_collective, "unfinished-collective", true,
     "make the call on every member of the team"},
    {Rule::concurrent_collectives, "concurrent-collectives", false,
     "give each thread its own team, or let one thread call at a time"},
    {Rule::private_buffer, "private-buffer", true,
     "use a symmetric allocation, or a global or static variable"},
    {Rule::overlap, "overlap", true,
     "use separate buffers; only reductions and scans work in place, with dest equal to source"},
    {Rule::lock_order, "lock-order", true,
     "start a lock as zero, take it once, and release it from the holder"},
    {Rule::divergent_barrier, "divergent-barrier", true,
     "have every thread of the group reach the same barrier: move it out of the condition"},
    {Rule::divergent_call, "divergent-call", true,
     "make the call from every thread of the wave or group, with the same arguments; a thread on "
     "its own uses the form without `_wave` or `_wg`"},
    {Rule::wrong_side, "wrong-side", false,
     "set up, allocate and split on the host; in kernels, use the `_wave` or `_wg` collectives and "
     "contexts from rocshmem_wg_ctx_create"},
    {Rule::unordered_collectives, "unordered-collectives", true,
     "let one thread, wave or work-group of each PE make the call, give each its own team, or "
     "order the two calls"},
    {Rule::foreign_pointer, "foreign-pointer", false,
     "reach another process's memory through a handle that you have opened, and give each device "
     "access before its kernels use the memory"},
    {Rule::free_while_open, "free-while-open", true,
     "have every peer call hipIpcCloseMemHandle, and wait for that, before the owner frees"},
    {Rule::wrong_device, "wrong-device", true,
     "call hipSetDevice before the library's init, and make its calls on that device's streams"},
    {Rule::off_node_pointer, "off-node-pointer", false,
     "test the pointer, and reach a PE for which it is null with puts, gets and atomics"},
    {Rule::pageable_memory, "pageable-memory", true,
     "copy the data to device memory, allocate it with hipHostMalloc or hipMallocManaged, or "
     "register it with hipHostRegister"},
    {Rule::unsupported, "unsupported", false, "docs/emulator.md lists what the emulator provides"},
});

static_assert(std::ranges::all_of(rules, [](const RuleInfo& entry) {
  return &entry == &rules.at(static_cast<std::size_t>(entry.rule));
}));

}  // namespace

std::span<const RuleInfo> all_rules() { return rules; }

const RuleInfo& info(Rule rule) { return rules.at(static_cast<std::size_t>(rule)); }

std::optional<Rule> find_rule(std::string_view name) {
  for (const RuleInfo& entry : rules) {
    if (same_word(entry.name, name)) return entry.rule;
  }
  return std::nullopt;
}

}  // namespace shmemlab
