// From code addresses to source lines, with the program's debug information.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace shmemlab {

struct SourceFrame {
  std::string function;
  std::string place;       ///< "file:line", or else "module+offset".
  bool is_users = false;   ///< It has a line, and not in a system's header or one of ours.
  bool is_script = false;  ///< It is an interpreter's frame, above the native ones.
  friend auto operator<=>(const SourceFrame&, const SourceFrame&) = default;
};

/// The functions that were inlined at an instruction, innermost first; never empty. One thread may
/// call it at a time.
const std::vector<SourceFrame>& frames_at(const void* instruction);

/// The innermost of frames_at()'s frames that is the user's, or else the innermost of all.
const SourceFrame& users_frame(const std::vector<SourceFrame>& frames);

/// Has frames_at() give this for an address that only stands for an instruction.
void define_frame(const void* instruction, SourceFrame frame);

/// "file:line", with a file under the working directory named from there.
std::string place_text(const std::filesystem::path& file, unsigned long line);

/// An address that stands for an interpreter's frames, innermost first.
const void* define_script(std::vector<SourceFrame> frames);

/// A native instruction, and the result of define_script() for its callers. Either may be null.
struct ScriptedInstruction {
  const void* native = nullptr;
  const void* script = nullptr;
  friend auto operator<=>(const ScriptedInstruction&, const ScriptedInstruction&) = default;
};
/// An address for which frames_at() gives the frames of both. It is the same for the same two.
const void* join_instruction(ScriptedInstruction parts);
/// Undoes join_instruction(). Any other address is a native one.
ScriptedInstruction split_instruction(const void* instruction);

struct NamedPlace {
  std::string name;  ///< Empty if the address is in none that has a symbol.
  std::size_t offset = 0;
  std::size_t bytes = 0;  ///< Of the whole variable.
  const char* symbol = nullptr;
};

/// One thread may call it, or frames_at(), at a time.
NamedPlace variable_at(const void* address);

/// Without the parameters, which make a report hard to read.
std::string function_name(const char* symbol);

/// As the source spells it.
std::string variable_name(const char* symbol);

}  // namespace shmemlab
