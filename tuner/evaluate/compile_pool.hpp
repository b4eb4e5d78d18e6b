#pragma once

#include <deque>
#include <map>

#include "runtime/compile/binary_cache.hpp"
#include "runtime/compile/target.hpp"
#include "tuner/evaluate/process.hpp"

namespace hone::detail {

/// A kernel that is being compiled, or has been.
struct Compilation {
  KernelSource source;
  /// Whether it is compiled in a program of its own and kept in the binary cache, as in production.
  bool as_production = false;
  /// Whether a program that it shared has failed, so that it must be tried alone.
  bool alone = false;
  /// Whether its compiler has been killed from outside once already.
  bool repeated = false;

  bool done = false;
  Status status = Status::ok;
  std::string log, symbol, image_id;
  std::shared_ptr<const std::string> image;
  /// Its share of its program's.
  double seconds = 0;
};

/// Compiles kernels in worker processes, several to a program where that is faster, and remembers
/// the latest results.
class CompilePool {
 public:
  CompilePool(const Target& target, const std::string& device_id, int jobs);

  [[nodiscard]] int jobs() const { return static_cast<int>(workers_.size()); }
  /// How many kernels it takes to keep every worker at its best rate.
  [[nodiscard]] int capacity() const { return jobs() * largest_batch_; }

  std::shared_ptr<const Compilation> request(const KernelSource& source, bool as_production);

  /// Hands queued kernels to idle workers. A program gets `timeout_seconds`, and a kernel times out
  /// only in one of its own.
  void dispatch(double timeout_seconds);
  /// Takes the replies that are there.
  void collect();
  /// Forgets what is queued, and stops what is being compiled.
  void cancel();

  /// Whether a kernel is being compiled, or a worker is starting.
  [[nodiscard]] bool busy() const;
  [[nodiscard]] std::vector<const WorkerProcess*> processes() const;

 private:
  using Batch = std::vector<std::shared_ptr<Compilation>>;
  struct Worker {
    std::unique_ptr<WorkerProcess> process;
    Batch batch;
  };

  Batch next_batch();
  void finish(const Batch& batch, Reply reply);

  std::vector<std::string> arguments_;
  int largest_batch_;
  BinaryCache cache_;
  std::vector<Worker> workers_;
  std::deque<std::shared_ptr<Compilation>> queue_;
  std::map<std::string, std::shared_ptr<Compilation>> known_;
  /// The keys of finished compilations, oldest first, with the bytes that each accounts for.
  std::deque<std::pair<std::string, std::size_t>> finished_;
  std::size_t finished_bytes_ = 0;
};

}  // namespace hone::detail
