#pragma once

#include <optional>
#include <string>

namespace hone::detail {

/// Messages between the ranks of an MPI job. No call waits for another rank. For one thread at a
/// time.
class Transport {
 public:
  virtual ~Transport() = default;

  int rank = 0, size = 1;
  /// Among the ranks on this machine.
  int local_rank = 0, local_size = 1;
  /// Set if a rank has stopped answering. The job is then aborted at exit, since it could not be
  /// finalised.
  bool has_lost_a_rank = false;

  /// Messages to one rank arrive in order. Each is below 2 GiB.
  virtual void send(int to, std::string bytes) = 0;
  /// The sender and the bytes of a message, if one is there.
  virtual std::optional<std::pair<int, std::string>> receive() = 0;
};

/// The name of the function that starts MPI. Its number changes with the class above.
inline constexpr const char* transport_entry = "hone_start_mpi_1";

/// Whether an MPI launcher has started this process among others, and HONE_MPI is not 0.
bool is_mpi_rank();
/// Whether it is such a rank, and not the first.
bool is_later_rank();

/// Null unless a launcher has started this process among others. Throws UsageError if one has, and
/// MPI cannot be used.
Transport* launcher_transport();

}  // namespace hone::detail
