// TTM in production.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "workloads/ttm/host/host.hpp"

namespace hone {

template <class T>
TtmProblem ttm_problem(const Fibres<T>& fibres, int rank) {
  const std::vector<std::int32_t>& starts = fibres.starts;
  detail::check_mode(fibres.sizes, fibres.mode);
  if (starts.empty() || starts.front() != 0 || starts.back() != std::ssize(fibres.values) ||
      fibres.indices.size() != fibres.values.size() ||
      std::ranges::adjacent_find(starts, std::greater_equal{}) != starts.end()) {
    throw UsageError(
        "the starts of fibres must rise from 0 to the number of indices and of values, with no "
        "fibre empty");
  }
  TtmProblem p{fibres.count(), starts.back(), fibres.sizes[fibres.mode], rank};
  detail::share_fibres(starts, [&](std::int64_t begin, std::int64_t end) {
    for (auto fibre = begin; fibre < end; ++fibre) {
      std::int32_t before = -1;
      for (auto at = starts[fibre]; at < starts[fibre + 1]; before = fibres.indices[at++]) {
        if (fibres.indices[at] > before && fibres.indices[at] < p.mode_size) continue;
        throw UsageError(fmt::format("the indices of fibre {} must rise within 0 to {}; found {}",
                                     fibre, p.mode_size - 1, fibres.indices[at]));
      }
    }
  });

  double sum = 0, squares = 0;
  for (std::int64_t fibre = 0; fibre < p.fibres; ++fibre) {
    const std::int64_t length = starts[fibre + 1] - starts[fibre];
    const double logarithm = std::log(double(length));
    sum += logarithm;
    squares += logarithm * logarithm;
    p.longest = std::max(p.longest, length);
  }
  const double count = std::max(double(p.fibres), 1.0);
  p.spread = std::sqrt(std::max(squares / count - (sum / count) * (sum / count), 0.0));
  return Ttm<T>::normalize(p);
}

template <class T>
struct TensorTimesMatrix<T>::State {
  State(const Stream& on, const Fibres<T>& fibres, int rank, const LaunchOptions& options)
      : stream(on),
        problem(ttm_problem(fibres, rank)),
        // A launcher of its own: the layout lives in the scratch memory of the bound problem, which
        // another tensor with the same statistics must not share.
        bound(Launcher<Ttm<T>>({}, options).bind(on.device(), problem)),
        starts(on, fibres.starts),
        indices(on, fibres.indices),
        values(on, fibres.values) {}

  Stream stream;
  TtmProblem problem;
  Bound<Ttm<T>> bound;
  Buffer<std::int32_t> starts, indices;
  Buffer<T> values;
  /// The configs that have their layout. Arguments that are not aligned may need another config.
  std::vector<const Choice*> prepared;
};

template <class T>
TensorTimesMatrix<T>::TensorTimesMatrix(const Stream& stream, const Fibres<T>& fibres, int rank,
                                        const LaunchOptions& options)
    : state_(std::make_shared<State>(stream, fibres, rank, options)) {}

template <class T>
void TensorTimesMatrix<T>::operator()(DevicePointer<T> y, DevicePointer<const T> u) const {
  State& s = *state_;
  const Choice* config = &s.bound.choice(y, s.starts, s.indices, s.values, u);
  if (std::ranges::count(s.prepared, config) > 0) {
    return s.bound.run(s.stream, "main", 1, y, s.starts, s.indices, s.values, u);
  }
  s.bound(s.stream, y, s.starts, s.indices, s.values, u);
  s.prepared.push_back(config);
}

template <class T>
TtmProblem TensorTimesMatrix<T>::problem() const {
  return state_->problem;
}

template <class T>
const Choice& TensorTimesMatrix<T>::choice() const {
  return state_->bound.choice();
}

template TtmProblem ttm_problem(const Fibres<float>&, int);
template TtmProblem ttm_problem(const Fibres<double>&, int);
template class TensorTimesMatrix<float>;
template class TensorTimesMatrix<double>;

}  // namespace hone
