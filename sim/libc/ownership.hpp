// Which descriptors each PE has opened. The system knows only one process, so this is what closes a
// PE's pipes and locks when it ends, keeps them from other PEs' children, and says who can end a
// wait on one.
#pragma once

#include <sys/stat.h>

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "sim/libc/system_waits.hpp"
#include "src/support/function_ref.hpp"

namespace shmemlab::sim::libc {

struct FileId {
  dev_t device = 0;
  ino_t inode = 0;
  friend auto operator<=>(const FileId&, const FileId&) = default;
};
std::optional<FileId> file_at(int descriptor);
/// The system's name for its file, which need not be a path. Empty if it is not open.
std::string name_at(int descriptor);

struct OwnDescriptor {
  enum class Kind : std::uint8_t { file, locked_file, pipe, fifo, socket_pair, socket, counter };

  Kind kind = Kind::file;
  FileId file;                ///< Not set for a plain file.
  FileId channel;             ///< The same at both ends of a pipe, a FIFO or a pair of sockets.
  bool is_first_end = false;  ///< The reading end of a pipe or FIFO.
  bool is_second_end = false;
  bool reached_child = false;
  bool is_hidden = false;  ///< It is our copy of one of the PE's standard descriptors.

  [[nodiscard]] bool is_channel() const { return kind >= Kind::pipe; }
};

// For the running PE. Each does nothing if none is running, or the descriptor is negative.

/// Returns the descriptor, which a call has just opened.
int own_descriptor(int descriptor, OwnDescriptor::Kind kind = OwnDescriptor::Kind::file);
/// The ends of a new pipe or pair of sockets.
void own_ends(int first, int second, OwnDescriptor::Kind kind);
void own_copy_of(int source, int copy);
/// Call it after the descriptor has been closed.
void disown_descriptor(int descriptor);
OwnDescriptor* find_own(int descriptor);
/// Whether any PE has opened it.
bool has_owner(int descriptor);
/// Those that the program knows of.
void for_each_own_descriptor(FunctionRef<void(int)> action);

Peer peer_at(int descriptor);
/// Such as "the FIFO jobs.fifo", or "a pipe".
std::string describe_descriptor(int descriptor);
/// A PE that holds a `flock` lock on the file, or null.
const Process* locker_of(FileId file);

/// The running PE's channels are about to reach a child.
void note_new_child();
/// Calls `action` with the channels and locked files of all PEs but the running one.
void for_each_foreign_channel(FunctionRef<void(int)> action);
/// Closes the running PE's channels and locked files.
void close_own_channels();

}  // namespace shmemlab::sim::libc
