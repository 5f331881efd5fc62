// Carries the messages of one rank of `shmemlab explore` over MPI. It is a program of its own,
// since the command must start without MPI, and forks, which an MPI process should not.

#include <mpi.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "tools/explore/relay/messages.hpp"

namespace shmemlab::tools::relay {
namespace {

/// MPI's own wait would spin, on a core that the runs need.
void sleep_until_done(MPI_Request& request) {
  constexpr useconds_t pause_microseconds = 1000;
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done == 0;)
    usleep(pause_microseconds);
}

/// Returns false once any rank has closed its socket.
bool pass_on(int socket, int ranks) {
  const std::optional<std::string> own = receive_message(socket);
  const int length = own ? static_cast<int>(own->size()) : -1;
  std::vector<int> lengths(static_cast<std::size_t>(ranks));
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, MPI_COMM_WORLD, &request);
  sleep_until_done(request);
  if (!own || std::ranges::min(lengths) < 0) return false;

  std::vector<int> starts(lengths.size());
  std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
  std::string all(
      static_cast<std::size_t>(starts.back()) + static_cast<std::size_t>(lengths.back()), '\0');
  MPI_Allgatherv(own->data(), length, MPI_BYTE, all.data(), lengths.data(), starts.data(), MPI_BYTE,
                 MPI_COMM_WORLD);
  for (std::size_t rank = 0; rank < lengths.size(); ++rank)
    send_message(socket, {all.data() + starts[rank], static_cast<std::size_t>(lengths[rank])});
  return true;
}

}  // namespace
}  // namespace shmemlab::tools::relay

/// The socket is its standard input.
int main(int argc, char** argv) {
  using namespace shmemlab::tools::relay;
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (const int number : {rank, ranks}) send_message(STDIN_FILENO, std::to_string(number));
  while (pass_on(STDIN_FILENO, ranks)) {
  }
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 40200000
  // Between hosts, MPICH hangs if a rank hears of a peer's disconnection while it is still in MPI.
  MPI_Barrier(MPI_COMM_WORLD);
  usleep(100'000);
#endif
  MPI_Finalize();
  return 0;
}
