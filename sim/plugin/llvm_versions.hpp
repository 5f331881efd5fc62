// The plugin builds with LLVM 19 and with LLVM 22. This has what the two spell differently.
#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

namespace shmemlab::plugin {

#if LLVM_VERSION_MAJOR == 19

/// For each index of an address, what it is multiplied by.
using IndexScales = llvm::MapVector<llvm::Value*, llvm::APInt>;

/// The form in which modules and targets take a triple.
inline const std::string& triple_argument(const llvm::Triple& triple) { return triple.str(); }

inline llvm::SCEVExpander expander_for(llvm::ScalarEvolution& evolution, const char* name) {
  return llvm::SCEVExpander(evolution, evolution.getDataLayout(), name);
}

inline bool fold_into_earlier_branch(llvm::BranchInst& branch, unsigned most_instructions) {
  return FoldBranchToCommonDest(&branch, nullptr, nullptr, nullptr, most_instructions);
}

#else

using IndexScales = llvm::SmallMapVector<llvm::Value*, llvm::APInt, 4>;

inline const llvm::Triple& triple_argument(const llvm::Triple& triple) { return triple; }

inline llvm::SCEVExpander expander_for(llvm::ScalarEvolution& evolution, const char* name) {
  return llvm::SCEVExpander(evolution, name);
}

inline bool fold_into_earlier_branch(llvm::BranchInst& branch, unsigned most_instructions) {
  return foldBranchToCommonDest(&branch, nullptr, nullptr, nullptr, most_instructions);
}

#endif

}  // namespace shmemlab::plugin
