#pragma once

#include <memory>
#include <span>
#include <vector>

namespace hone::detail {

/// A positive number of the kernel that is fitted to the data, under a log-normal prior.
struct Weight {
  double median = 1;
  /// The standard deviation of its logarithm.
  double spread = 1;
};

/// The kernel: Matern 3/2 over weighted squared distances, plus weighted linear terms, plus noise.
struct KernelShape {
  /// A row of inputs holds the distance columns and then the linear ones. Each entry is the
  /// position of the column's weight, which columns may share.
  std::vector<std::size_t> distance_columns;
  std::vector<std::size_t> linear_columns;
  std::vector<Weight> weights;

  [[nodiscard]] std::size_t width() const {
    return distance_columns.size() + linear_columns.size();
  }
};

/// Regression with a standing set of candidates. Adding an observation updates every candidate in
/// time linear in the observations, which is what keeps a proposal cheap between fits.
/// Inputs are passed as rows, one after another. Targets should have about unit variance.
class GaussianProcess {
 public:
  struct Prediction {
    std::vector<float> mean;
    std::vector<float> deviation;
  };

  GaussianProcess(KernelShape shape, std::size_t most_observations, std::size_t most_candidates);
  GaussianProcess(const GaussianProcess&) = delete;
  GaussianProcess& operator=(const GaussianProcess&) = delete;
  ~GaussianProcess();

  /// Moves the weights towards their most probable values. Call `restart` next.
  void fit(std::span<const float> rows, std::span<const double> targets, int steps);
  /// Forgets the candidates, and takes these rows as the observations.
  void restart(std::span<const float> rows);
  void add_observation(std::span<const float> row);
  void add_candidates(std::span<const float> rows);
  /// The posterior of each candidate, given a target for each observation. A target of NaN is not
  /// known yet: it narrows the deviations nearby, and is taken to fall short of its own prediction
  /// by `pessimism` standard deviations.
  const Prediction& predict(std::span<const double> targets, float pessimism = 0);

  /// The posterior mean alone at other rows, given a known target for each observation.
  [[nodiscard]] std::vector<float> means(std::span<const float> rows,
                                         std::span<const double> targets) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hone::detail
