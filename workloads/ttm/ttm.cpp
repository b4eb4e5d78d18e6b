// TTM's problem, inputs and reference.

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <mutex>

#include "workloads/families.hpp"
#include "workloads/ttm/host/host.hpp"
#include "workloads/ttm/host/request.hpp"
#include "workloads/ttm/kernel.hpp"

namespace hone {

std::vector<Workload> detail::ttm_family() { return {Ttm<float>{}, Ttm<double>{}}; }

template <class T>
Settings Ttm<T>::tags() {
  return {{"type", std::string(to_string(type_of<T>))}};
}

template <class T>
TtmProblem Ttm<T>::default_problem(const DeviceInfo&) {
  return {.fibres = 10'000, .nonzeros = 200'000, .mode_size = 5'000, .spread = 1};
}

template <class T>
TtmProblem Ttm<T>::normalize(Problem p) {
  const auto check = [](const char* field, auto value, auto least, auto most) {
    if (value >= least && value <= most) return;
    throw UsageError(
        fmt::format("{}={}: valid values here are {} to {}", field, value, least, most));
  };
  check("rank", p.rank, 1, detail::max_rank);
  check("mode_size", p.mode_size, 1, detail::max_tensor_size);
  check("fibres", p.fibres, 0, detail::max_tensor_size);
  check("nonzeros", p.nonzeros, p.fibres,
        std::min(p.fibres * p.mode_size, detail::max_tensor_size));
  check("spread", p.spread, 0.0, 20.0);
  p.spread = std::round(10 * p.spread) / 10;
  const std::int64_t least = p.fibres > 0 ? ceil_div(p.nonzeros, p.fibres) : 0;
  const std::int64_t most = p.fibres > 0 ? std::min(p.mode_size, p.nonzeros - p.fibres + 1) : 0;
  if (p.longest == 0 && p.fibres > 0) {
    // The largest of n normal deviates is near the root of 2 ln n.
    const double exponent = p.spread * (std::sqrt(2 * std::log(double(p.fibres))) - p.spread / 2);
    const double expected = double(p.nonzeros) / double(p.fibres) * std::exp(exponent);
    p.longest = std::llround(std::clamp(expected, double(least), double(most)));
  }
  check("longest", p.longest, least, most);
  return p;
}

template <class T>
std::vector<double> Ttm<T>::shape(const Problem& p) {
  const double nonzeros = std::max(double(p.nonzeros), 1.0);
  // A config's tile and lanes suit one width of row, so that counts most, up to where wider rows
  // only add tiles. The longest fibre counts once it is more than a team's fair share.
  const double width = std::bit_ceil(unsigned(std::min(p.rank, 64)));
  return {nonzeros,
          nonzeros / std::max(double(p.fibres), 1.0),
          double(p.mode_size),
          width * width * width * width,
          std::exp(p.spread),
          std::max(4096 * double(p.longest) / nonzeros, 1.0)};
}

template <class T>
Arguments Ttm<T>::arguments(const Problem& p) {
  return {{"y", p.fibres * p.rank},
          {"starts", p.fibres + 1},
          {"indices", p.nonzeros},
          {"values", p.nonzeros},
          {"u", p.mode_size * p.rank}};
}

template <class T>
Work Ttm<T>::work(const Problem& p) {
  const std::int64_t reals = p.nonzeros + (p.fibres + p.mode_size) * p.rank;
  return {.bytes = double(reals) * sizeof(T) + 4 * double(p.nonzeros + p.fibres),
          .operations = 2 * double(p.nonzeros * p.rank)};
}

template <class T>
void Ttm<T>::space(Space<Config>& space, const Problem& p, const DeviceInfo& device) {
  detail::ttm_space(space, p, device, sizeof(T));
}

template <class T>
void Ttm<T>::plan(Plan& plan, const Problem& p, const Config& c, Out<T> y, In<std::int32_t> starts,
                  In<std::int32_t> indices, In<T> values, In<T> u) {
  const Config fitted = detail::fitted_config(p, c, plan.device(), sizeof(T));
  const detail::TtmJob<T> job{
      p, fitted, {p, fitted, plan.device(), sizeof(T)}, y, starts, indices, values, u};
  if (c.split == TtmSplit::fibres || p.fibres == 0) return detail::plan_by_fibres(plan, job);
  detail::plan_by_nonzeros(plan, job);
}

template <class T>
void Ttm<T>::inputs(const Problem& p, std::span<T>, std::span<std::int32_t> starts,
                    std::span<std::int32_t> indices, std::span<T> values, std::span<T> u) const {
  using Matrix = typename detail::TtmRequest<T>::Matrix;
  if (request && request->fibres) {
    std::ranges::copy(request->fibres->starts, starts.begin());
    std::ranges::copy(request->fibres->indices, indices.begin());
    std::ranges::copy(request->fibres->values, values.begin());
  } else {
    detail::synthesize_fibres(p, starts, indices);
    detail::fill_uniform(values, 1);
  }
  switch (request ? request->matrix : Matrix::random) {
    case Matrix::ones: std::ranges::fill(u, T{1}); break;
    case Matrix::random: detail::fill_uniform(u, 2); break;
    case Matrix::file: std::copy_n(request->matrix_values.begin(), u.size(), u.begin()); break;
  }
}

template <class T>
Tolerance Ttm<T>::reference(const Problem& p, std::span<T> y, std::span<const std::int32_t> starts,
                            std::span<const std::int32_t> indices, std::span<const T> values,
                            std::span<const T> u) {
  std::mutex mutex;
  double largest = 0;
  detail::share_fibres(starts, [&](std::int64_t begin, std::int64_t end) {
    std::vector<double> sums(p.rank), squares(p.rank);
    double own = 0;
    for (auto fibre = begin; fibre < end; ++fibre) {
      for (auto at = starts[fibre]; at < starts[fibre + 1]; ++at) {
        for (int r = 0; r < p.rank; ++r) {
          const double term = double(values[at]) * u[std::int64_t{indices[at]} * p.rank + r];
          sums[r] += term;
          squares[r] += term * term;
        }
      }
      for (int r = 0; r < p.rank; ++r) {
        y[fibre * p.rank + r] = static_cast<T>(std::exchange(sums[r], 0));
        if (const double sum = std::exchange(squares[r], 0); std::isfinite(sum)) {
          own = std::max(own, sum);
        }
      }
    }
    const std::scoped_lock lock(mutex);
    largest = std::max(largest, own);
  });
  // Where terms cancel, rounding errors add up like a random walk. Where they are all alike, as
  // with a matrix of ones, every addition may round the same way.
  const double epsilon = std::numeric_limits<T>::epsilon(), terms = double(p.longest);
  const double walk = epsilon * (16 + std::sqrt(terms));
  return {walk * std::sqrt(largest) + std::numeric_limits<T>::min(),
          std::max(walk, std::min(epsilon * terms / 4, 0.01))};
}

template struct Ttm<float>;
template struct Ttm<double>;

}  // namespace hone
