// hone-mpi.so: the one place that calls MPI.

#include <mpi.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <list>

#include "tuner/cluster/transport.hpp"

namespace hone::detail {
namespace {

class MpiTransport final : public Transport {
 public:
  MpiTransport() {
    int is_started = 0, level = 0;
    MPI_Initialized(&is_started);
    // A program that has started MPI itself also ends it.
    owns_mpi_ = is_started == 0;
    if (owns_mpi_) MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level);
    // A communicator of its own keeps these messages apart from the program's.
    MPI_Comm_dup(MPI_COMM_WORLD, &all_);
    MPI_Comm_rank(all_, &rank);
    MPI_Comm_size(all_, &size);
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(all_, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &local_rank);
    MPI_Comm_size(node, &local_size);
    MPI_Comm_free(&node);
  }

  void send(int to, std::string bytes) override {
    Sending& sending = sending_.emplace_back(Sending{std::move(bytes), MPI_REQUEST_NULL});
    MPI_Isend(sending.bytes.data(), static_cast<int>(sending.bytes.size()), MPI_BYTE, to, 0, all_,
              &sending.request);
    drop_sent();
  }

  std::optional<std::pair<int, std::string>> receive() override {
    drop_sent();
    start_receiving();
    // A sender that stalls half-way holds up its own later messages, and no other's.
    std::list<int> held_up;
    for (auto next = receiving_.begin(); next != receiving_.end(); ++next) {
      if (std::ranges::find(held_up, next->from) != held_up.end()) continue;
      if (!is_done(next->request)) {
        held_up.push_back(next->from);
        continue;
      }
      std::pair message(next->from, std::move(next->bytes));
      receiving_.erase(next);
      return message;
    }
    return std::nullopt;
  }

  void end(int exit_status) {
    // A forked child has its parent's exit handlers.
    if (!owns_mpi_ || getpid() != process_) return;
    std::fflush(nullptr);
    // Rank 0 waits for a rank that has failed, and finalising waits for every rank.
    if (has_lost_a_rank || (exit_status != 0 && rank != 0)) MPI_Abort(all_, exit_status);
    MPI_Finalize();
  }

 private:
  struct Sending {
    std::string bytes;
    MPI_Request request;
  };
  struct Receiving {
    int from;
    std::string bytes;
    MPI_Request request;
  };

  static bool is_done(MPI_Request& request) {
    int done = 0;
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    return done != 0;
  }

  void drop_sent() {
    std::erase_if(sending_, [](Sending& sending) { return is_done(sending.request); });
  }

  void start_receiving() {
    // The first probe may only bring a message in, for the second to find.
    for (int misses = 0; misses < 2;) {
      int is_there = 0, count = 0;
      MPI_Status status;
      MPI_Iprobe(MPI_ANY_SOURCE, 0, all_, &is_there, &status);
      if (is_there == 0) {
        ++misses;
        continue;
      }
      MPI_Get_count(&status, MPI_BYTE, &count);
      Receiving& added = receiving_.emplace_back(
          Receiving{status.MPI_SOURCE, std::string(count, '\0'), MPI_REQUEST_NULL});
      MPI_Irecv(added.bytes.data(), count, MPI_BYTE, added.from, 0, all_, &added.request);
    }
  }

  bool owns_mpi_ = false;
  pid_t process_ = getpid();
  MPI_Comm all_ = MPI_COMM_NULL;
  std::list<Sending> sending_;
  std::list<Receiving> receiving_;
};

}  // namespace
}  // namespace hone::detail

extern "C" hone::detail::Transport* hone_start_mpi_1() {
  using hone::detail::MpiTransport;
  static auto* const transport = new MpiTransport;
  on_exit([](int status, void*) { transport->end(status); }, nullptr);
  return transport;
}
