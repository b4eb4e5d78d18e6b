#pragma once

// A sparse tensor times a dense matrix, Y = X ×ₙ U, in float or double. U has a row of `rank`
// numbers for each index of the mode, and Y one for each non-empty fibre. Both are row-major.

#include "hone/runtime.hpp"
#include "hone/sparse_tensor.hpp"

namespace hone {

struct TtmProblem {
  std::int64_t fibres = 0;
  std::int64_t nonzeros = 0;
  /// The rows of U.
  std::int64_t mode_size = 0;
  /// From 1 to 256.
  int rank = 16;
  /// The standard deviation of the natural logarithm of a fibre's length, to one decimal.
  double spread = 0;
  /// The longest fibre's length. 0 means what log-normal lengths would give.
  std::int64_t longest = 0;
};

/// What the teams of threads are given: whole fibres, or equal numbers of non-zeros.
enum class TtmSplit { fibres, nonzeros };

struct TtmConfig {
  TtmSplit split = TtmSplit::fibres;
  int block = 1;
  /// The threads of a team. They spread across a tile, and any more run along a fibre.
  int lanes = 1;
  /// The columns of U that a block works on.
  int tile = 1;
  /// The elements of one access to U or Y.
  int vector = 1;
  /// The KiB of shared memory for a slab of U's rows. With 0, U is read where it is.
  int shared_kib = 0;
  /// Whether indices are stored in 16 bits, where those reach every row.
  bool narrow = false;
  /// The fibres or the non-zeros that a team takes at a time. Fewer if a GPU would be left idle.
  int chunk = 1;
  /// The non-zeros that a thread has in flight.
  int unroll = 1;
  /// Whether the next non-zeros are loaded before the present ones are used.
  bool ahead = false;
  /// The cache hints for the tensor and for the sums.
  Cache loads = Cache::normal;
  Cache stores = Cache::normal;
};

namespace detail {
template <class T>
struct TtmRequest;
}

}  // namespace hone

BOOST_HANA_ADAPT_STRUCT(hone::TtmProblem, fibres, nonzeros, mode_size, rank, spread, longest);
BOOST_HANA_ADAPT_STRUCT(hone::TtmConfig, split, block, lanes, tile, vector, shared_kib, narrow,
                        chunk, unroll, ahead, loads, stores);

namespace hone {

/// The workload behind TensorTimesMatrix. `starts`, `indices` and `values` are those of Fibres. The
/// stage "prepare" reads these three alone.
template <class T>
struct Ttm {
  static constexpr auto name = "ttm";
  static constexpr auto summary = "sparse tensor times dense matrix, along one mode";
  static constexpr auto origin_in_hone = detail::Origin::first_release;
  using Problem = TtmProblem;
  using Config = TtmConfig;

  static std::vector<Option> options();
  [[nodiscard]] Ttm open(const Settings& given, Settings& problem) const;
  void run(const Problem& p, Run& run) const;

  static Settings tags();
  static Problem default_problem(const DeviceInfo& device);
  static Problem normalize(Problem p);
  static std::vector<double> shape(const Problem& p);
  static Arguments arguments(const Problem& p);
  static Work work(const Problem& p);
  static void space(Space<Config>& space, const Problem& p, const DeviceInfo& device);
  static void plan(Plan& plan, const Problem& p, const Config& c, Out<T> y, In<std::int32_t> starts,
                   In<std::int32_t> indices, In<T> values, In<T> u);
  void inputs(const Problem& p, std::span<T> y, std::span<std::int32_t> starts,
              std::span<std::int32_t> indices, std::span<T> values, std::span<T> u) const;
  static Tolerance reference(const Problem& p, std::span<T> y, std::span<const std::int32_t> starts,
                             std::span<const std::int32_t> indices, std::span<const T> values,
                             std::span<const T> u);

  /// What `open` has read.
  std::shared_ptr<const detail::TtmRequest<T>> request;
};

/// The problem of these fibres. Throws UsageError if they are not as Fibres describes.
template <class T>
TtmProblem ttm_problem(const Fibres<T>& fibres, int rank);

/// A tensor on a stream's device, laid out once for its best known config, to be multiplied by any
/// number of matrices. Use it from one thread at a time.
template <class T>
class TensorTimesMatrix {
 public:
  TensorTimesMatrix(const Stream& stream, const Fibres<T>& fibres, int rank,
                    const LaunchOptions& options = {});

  /// Queues the product on the stream. A config adds in a fixed order, so its result is the same
  /// in every run. The first call queues the layout too.
  void operator()(DevicePointer<T> y, DevicePointer<const T> u) const;

  [[nodiscard]] TtmProblem problem() const;
  [[nodiscard]] const Choice& choice() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace hone
