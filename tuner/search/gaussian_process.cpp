#include "tuner/search/gaussian_process.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>

namespace hone::detail {
namespace {

// Single precision doubles the speed, and the noise floor keeps the kernel well conditioned.
using Matrix = Eigen::MatrixXf;
using Vector = Eigen::VectorXf;
using Eigen::Index;

constexpr float noise_floor = 1e-3F;
constexpr Weight amplitude_prior{1.3, 1};
constexpr Weight noise_prior{0.0014, 1};

/// Inputs with their weights applied, one to a row.
struct Inputs {
  Matrix distance;
  Matrix linear;
};

/// Eigen takes a row of a matrix with no columns by offsetting a null pointer, so such a matrix
/// gets one column of zeros, which adds nothing to a distance or a product.
Matrix input_matrix(std::size_t rows, std::size_t columns) {
  if (columns == 0) return Matrix::Zero(Index(rows), 1);
  return {rows, columns};
}

/// sqrt(3) times the distance from each row of `a` to each row of `b`.
Matrix radii(const Eigen::Ref<const Matrix>& a, const Eigen::Ref<const Matrix>& b) {
  Matrix result = a * b.transpose();
  const Vector norms = a.rowwise().squaredNorm();
  for (Index j = 0; j < b.rows(); ++j) {
    const float norm = b.row(j).squaredNorm();
    result.col(j) = (3 * (norms.array() + norm - 2 * result.col(j).array()).max(0.F)).sqrt();
  }
  return result;
}

}  // namespace

struct GaussianProcess::State {
  [[nodiscard]] float weight(std::size_t i) const { return std::exp(logs[i]); }
  [[nodiscard]] float amplitude() const { return weight(logs.size() - 2); }
  [[nodiscard]] float noise() const { return weight(logs.size() - 1) + noise_floor; }

  [[nodiscard]] Inputs weighted(std::span<const float> rows) const {
    const std::size_t width = shape.width();
    const auto block = [&](const std::vector<std::size_t>& columns, std::size_t first_column) {
      Matrix result = input_matrix(rows.size() / width, columns.size());
      for (Index j = 0; j < std::ssize(columns); ++j) {
        const float scale = std::sqrt(weight(columns[j]));
        for (Index i = 0; i < result.rows(); ++i)
          result(i, j) = scale * rows[i * width + first_column + j];
      }
      return result;
    };
    return {block(shape.distance_columns, 0),
            block(shape.linear_columns, shape.distance_columns.size())};
  }

  /// The covariance of the first `count` of `a` with all of `b`, without noise.
  [[nodiscard]] Matrix covariance(const Inputs& a, Index count, const Inputs& b) const {
    Matrix result = radii(a.distance.topRows(count), b.distance);
    result = amplitude() * (1 + result.array()) * (-result.array()).exp();
    result.noalias() += a.linear.topRows(count) * b.linear.transpose();
    return result;
  }

  /// Rounding can spoil the factor of a nearly singular kernel, which more noise repairs.
  [[nodiscard]] Matrix cholesky(Matrix kernel) const {
    for (float extra = noise();; extra *= 4) {
      kernel.diagonal().array() += extra;
      const Eigen::LLT<Matrix> factored(kernel);
      if (factored.info() == Eigen::Success || extra > 1e6F) return factored.matrixL();
    }
  }

  /// The slope of the log posterior in each weight's logarithm.
  [[nodiscard]] std::vector<float> gradient(std::span<const float> rows, const Vector& y) const {
    const Inputs x = weighted(rows);
    const Index n = y.size();
    const Matrix r = radii(x.distance, x.distance);
    const Matrix decay = amplitude() * (-r.array()).exp();
    const Matrix matern = decay.array() * (1 + r.array());
    Matrix kernel = x.linear * x.linear.transpose();
    kernel += matern;
    Matrix root = Matrix::Identity(n, n);
    const Matrix lower = cholesky(std::move(kernel));
    lower.triangularView<Eigen::Lower>().solveInPlace(root);
    // The slope of the log likelihood in each entry of the kernel, times two.
    Matrix slope = root.transpose() * root;
    const Vector alpha = slope * y;
    slope = alpha * alpha.transpose() - slope;

    std::vector<float> result(logs.size());
    const Matrix by_distance = slope.array() * decay.array();
    const Vector sums = by_distance.rowwise().sum();
    const Matrix mixed = by_distance * x.distance;
    for (Index j = 0; j < std::ssize(shape.distance_columns); ++j) {
      const auto column = x.distance.col(j);
      result[shape.distance_columns[j]] +=
          1.5F * (column.dot(mixed.col(j)) - column.cwiseAbs2().dot(sums));
    }
    const Matrix by_linear = slope * x.linear;
    for (Index j = 0; j < std::ssize(shape.linear_columns); ++j) {
      result[shape.linear_columns[j]] += x.linear.col(j).dot(by_linear.col(j)) / 2;
    }
    result[logs.size() - 2] = (slope.array() * matern.array()).sum() / 2;
    result[logs.size() - 1] = slope.trace() * (noise() - noise_floor) / 2;
    for (std::size_t i = 0; i < logs.size(); ++i) {
      const Weight& prior = shape.weights[i];
      result[i] -=
          static_cast<float>((logs[i] - std::log(prior.median)) / prior.spread / prior.spread);
    }
    return result;
  }

  /// How far each target is from what those before it predict, in standard deviations.
  [[nodiscard]] Vector surprises(std::span<const double> targets, float unknown = 0) const {
    Vector surprise = Vector::Constant(observations, unknown);
    for (Index i = 0; i < observations; ++i) {
      if (std::isnan(targets[i])) continue;
      const float expected = upper.col(i).head(i).dot(surprise.head(i));
      surprise[i] = (static_cast<float>(targets[i]) - expected) / upper(i, i);
    }
    return surprise;
  }

  KernelShape shape;
  /// The logarithms of the shape's weights, then of the amplitude and the noise.
  std::vector<float> logs;
  Index observations = 0;
  Index candidates = 0;
  Inputs observed;
  Inputs candidate;
  /// The observations' Cholesky factor, transposed so that adding one appends a column.
  Matrix upper;
  /// The candidates' covariance with the observations, times the inverse of `upper`.
  Matrix whitened;
  Vector variance;
  Prediction prediction;
};

GaussianProcess::GaussianProcess(KernelShape shape, std::size_t most_observations,
                                 std::size_t most_candidates)
    : state_(std::make_unique<State>()) {
  State& s = *state_;
  s.shape = std::move(shape);
  s.shape.weights.push_back(amplitude_prior);
  s.shape.weights.push_back(noise_prior);
  for (const Weight& weight : s.shape.weights) {
    s.logs.push_back(static_cast<float>(std::log(weight.median)));
  }
  const auto room = [&](std::size_t rows) {
    return Inputs{input_matrix(rows, s.shape.distance_columns.size()),
                  input_matrix(rows, s.shape.linear_columns.size())};
  };
  s.observed = room(most_observations);
  s.candidate = room(most_candidates);
  s.upper = Matrix(most_observations, most_observations);
  s.whitened = Matrix(most_candidates, most_observations);
  s.variance = Vector(most_candidates);
}

GaussianProcess::~GaussianProcess() = default;

// Rprop: it follows only the gradient's signs, so it needs no line search and no tuned step size.
void GaussianProcess::fit(std::span<const float> rows, std::span<const double> targets, int steps) {
  State& s = *state_;
  Vector y(targets.size());
  for (Index i = 0; i < y.size(); ++i) y[i] = static_cast<float>(targets[i]);
  std::vector<float> strides(s.logs.size(), 0.3F);
  std::vector<float> previous(s.logs.size());
  for (int step = 0; step < steps; ++step) {
    const std::vector<float> slopes = s.gradient(rows, y);
    for (std::size_t i = 0; i < slopes.size(); ++i) {
      if (!std::isfinite(slopes[i])) continue;
      if (slopes[i] * previous[i] > 0) strides[i] *= 1.2F;
      if (slopes[i] * previous[i] < 0) strides[i] *= 0.5F;
      s.logs[i] = std::clamp(s.logs[i] + std::copysign(strides[i], slopes[i]), -12.F, 5.F);
    }
    previous = slopes;
  }
}

void GaussianProcess::restart(std::span<const float> rows) {
  State& s = *state_;
  const Inputs x = s.weighted(rows);
  const Index n = s.observations = x.distance.rows();
  s.candidates = 0;
  s.observed.distance.topRows(n) = x.distance;
  s.observed.linear.topRows(n) = x.linear;
  s.upper.topLeftCorner(n, n) = s.cholesky(s.covariance(x, n, x)).transpose();
}

void GaussianProcess::add_observation(std::span<const float> row) {
  State& s = *state_;
  const Inputs x = s.weighted(row);
  const Index n = s.observations++;
  const Index m = s.candidates;
  Vector link = n > 0 ? Vector(s.covariance(s.observed, n, x)) : Vector();
  for (Index i = 0; i < n; ++i) {
    link[i] = (link[i] - s.upper.col(i).head(i).dot(link.head(i))) / s.upper(i, i);
  }
  const float unexplained = s.amplitude() + x.linear.squaredNorm() - link.squaredNorm();
  const float pivot = std::sqrt(std::max(unexplained, 0.F) + s.noise());
  s.observed.distance.row(n) = x.distance.row(0);
  s.observed.linear.row(n) = x.linear.row(0);
  s.upper.col(n).head(n) = link;
  s.upper(n, n) = pivot;

  Vector column = s.covariance(s.candidate, m, x);
  column.noalias() -= s.whitened.topLeftCorner(m, n) * link;
  column /= pivot;
  s.whitened.col(n).head(m) = column;
  s.variance.head(m) -= column.cwiseAbs2();
}

void GaussianProcess::add_candidates(std::span<const float> rows) {
  if (rows.empty()) return;
  State& s = *state_;
  const Inputs x = s.weighted(rows);
  const Index n = s.observations;
  const Index added = x.distance.rows();
  auto links = s.whitened.block(s.candidates, 0, added, n);
  if (n > 0) {
    links = s.covariance(x, added, {s.observed.distance.topRows(n), s.observed.linear.topRows(n)});
    s.upper.topLeftCorner(n, n).triangularView<Eigen::Upper>().solveInPlace<Eigen::OnTheRight>(
        links);
  }
  s.candidate.distance.middleRows(s.candidates, added) = x.distance;
  s.candidate.linear.middleRows(s.candidates, added) = x.linear;
  auto variance = s.variance.segment(s.candidates, added);
  variance = x.linear.rowwise().squaredNorm().array() + s.amplitude();
  for (Index j = 0; j < n; ++j) variance -= links.col(j).cwiseAbs2();
  s.candidates += added;
}

const GaussianProcess::Prediction& GaussianProcess::predict(std::span<const double> targets,
                                                            float pessimism) {
  State& s = *state_;
  const Index n = s.observations;
  const Index m = s.candidates;
  const Vector mean = s.whitened.topLeftCorner(m, n) * s.surprises(targets, -pessimism);
  const Vector deviation = s.variance.head(m).array().max(1e-6F).sqrt();
  s.prediction.mean.assign(mean.begin(), mean.end());
  s.prediction.deviation.assign(deviation.begin(), deviation.end());
  return s.prediction;
}

std::vector<float> GaussianProcess::means(std::span<const float> rows,
                                          std::span<const double> targets) const {
  const State& s = *state_;
  const Index n = s.observations;
  Vector alpha = s.surprises(targets);
  for (Index i = n; i-- > 0;) {
    alpha[i] /= s.upper(i, i);
    alpha.head(i) -= alpha[i] * s.upper.col(i).head(i);
  }
  const Vector mean = s.covariance(s.observed, n, s.weighted(rows)).transpose() * alpha;
  return {mean.begin(), mean.end()};
}

}  // namespace hone::detail
