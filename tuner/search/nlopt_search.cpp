// NLopt calls its objective and waits, while a strategy has to return a point and hear the result
// later. So each ask runs the optimiser again from its seed, answers from the trials so far, and
// stops at the first untried point. For a trial in flight it answers with a guess, which lets the
// optimiser run ahead; the next run corrects that. No threads are needed, and a seed repeats.

#include <nlopt.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <map>

#include "tuner/search/heuristic.hpp"
#include "tuner/search/snap.hpp"
#include "tuner/search/strategies.hpp"

namespace hone::detail {
namespace {

/// Bounds the cost of running the optimiser again.
constexpr int most_evaluations = 600;
constexpr std::size_t nlopt_opening = 10;

enum class Reach { local, global };

struct Algorithm {
  const char* name;
  const char* summary;
  nlopt_algorithm id;
  Reach reach;
  /// A run ends after this many evaluations an axis, and a few more, without a gain.
  std::size_t patience = 4;
};

constexpr Algorithm algorithms[] = {
    {"direct-l", "NLopt's locally biased DIRECT", NLOPT_GN_DIRECT_L, Reach::global},
    {"crs2", "NLopt's controlled random search", NLOPT_GN_CRS2_LM, Reach::global},
    {"subplex", "NLopt's Subplex", NLOPT_LN_SBPLX, Reach::local},
    {"bobyqa", "NLopt's BOBYQA", NLOPT_LN_BOBYQA, Reach::local},
    {"direct", "NLopt's DIRECT", NLOPT_GN_DIRECT, Reach::global},
    {"direct-l-rand", "NLopt's randomised DIRECT-L", NLOPT_GN_DIRECT_L_RAND, Reach::global},
    {"nelder-mead", "NLopt's Nelder-Mead simplex", NLOPT_LN_NELDERMEAD, Reach::local},
    {"cobyla", "NLopt's COBYLA", NLOPT_LN_COBYLA, Reach::local},
    {"newuoa", "NLopt's NEWUOA", NLOPT_LN_NEWUOA, Reach::local},
    {"praxis", "NLopt's principal-axis method", NLOPT_LN_PRAXIS, Reach::local, 1},
    {"mlsl", "NLopt's multi-level single linkage, over BOBYQA", NLOPT_G_MLSL, Reach::global},
    {"isres", "NLopt's stochastic-ranking evolution strategy", NLOPT_GN_ISRES, Reach::global},
    {"esch", "NLopt's ESCH evolutionary algorithm", NLOPT_GN_ESCH, Reach::global},
};

using Optimiser = std::unique_ptr<nlopt_opt_s, void (*)(nlopt_opt)>;

Optimiser make_optimiser(nlopt_algorithm id, std::size_t axes) {
  Optimiser optimiser(nlopt_create(id, static_cast<unsigned>(axes)), nlopt_destroy);
  if (!optimiser) throw std::bad_alloc();
  return optimiser;
}

class NloptSearch final : public Heuristic {
 public:
  NloptSearch(const SearchSetup& setup, const Algorithm& algorithm)
      : Heuristic(setup), algorithm_(algorithm), snap_(setup.space) {
    for (std::size_t i = 0; i < space().parameters().size(); ++i) {
      if (space().parameters()[i].values.size() > 1) axes_.push_back(i);
    }
  }

 private:
  /// One start of the optimiser. Its vectors are by axis.
  struct Run {
    std::uint64_t seed = 0;
    std::vector<double> start, lower, upper, step;
    /// Stands for a failure or a trial in flight. Fixed, so that the run takes the same path again.
    double poor_value = 0;
    std::map<std::vector<double>, Point> snapped;
  };

  /// One pass over a run.
  struct Pass {
    NloptSearch& search;
    nlopt_opt optimiser;
    std::optional<Point> untried;
    double best = no_time;
    /// Evaluations since the best.
    std::size_t fruitless = 0;
    bool stopped = false;
    std::exception_ptr error;
  };

  std::optional<Point> choose() override {
    if (tried().size() < nlopt_opening || ranking().empty() || axes_.empty()) return std::nullopt;
    for (int restart = 0; restart < 4; ++restart) {
      if (!run_) run_ = next_run();
      if (std::optional<Point> point = advance()) return point;
      run_.reset();
    }
    return std::nullopt;
  }

  /// Starts at a new best point if there is one, and otherwise near one of the best few.
  Run next_run() {
    Point centre = tried()[ranking().front()];
    if (last_centre_ == ranking().front()) {
      const std::size_t rank = random().below(std::min<std::size_t>(ranking().size(), 4));
      centre = wander(tried()[ranking()[rank]], 1 + static_cast<int>(random().below(3)));
    }
    last_centre_ = ranking().front();

    Run run{random().next() >> 32};
    run.poor_value = std::log(time(ranking()[ranking().size() * 3 / 4]));
    const std::vector<double> position = snap_.position_of(centre);
    for (const std::size_t i : axes_) {
      const double cell = 1 / static_cast<double>(space().parameters()[i].values.size());
      const double middle = position[i] + cell * (random().uniform() - 0.5) / 2;
      // A global method covers its whole box, so only a box that moves makes use of earlier runs.
      // A local one gets a wide box, because BOBYQA moves a start that is near a bound.
      const double half = algorithm_.reach == Reach::local
                              ? 1
                              : std::max(1.2 * cell, 0.2 + 0.5 * random().uniform());
      run.start.push_back(middle);
      run.lower.push_back(middle - half);
      run.upper.push_back(middle + half);
      // A step within one cell would see a flat objective.
      run.step.push_back(std::min(0.8 * half, std::max(cell, 0.1 + 0.4 * random().uniform())));
    }
    // Several algorithms need two axes. The spare one has no effect.
    if (axes_.size() == 1) {
      for (auto* values : {&run.start, &run.lower, &run.upper, &run.step})
        values->push_back(values->front());
    }
    return run;
  }

  /// The first untried point on the run's path, or nothing if the run is over.
  std::optional<Point> advance() {
    std::vector<double> x = run_->start;
    const Optimiser optimiser = make_optimiser(algorithm_.id, x.size());
    nlopt_opt handle = optimiser.get();
    Pass pass{*this, handle};
    nlopt_set_min_objective(handle, objective, &pass);
    nlopt_set_lower_bounds(handle, run_->lower.data());
    nlopt_set_upper_bounds(handle, run_->upper.data());
    nlopt_set_initial_step(handle, run_->step.data());
    nlopt_set_maxeval(handle, most_evaluations);
    // The default populations would spend a whole budget on the first generation.
    nlopt_set_population(handle, static_cast<unsigned>(x.size() + 6));
    if (algorithm_.reach == Reach::local) nlopt_set_xtol_abs1(handle, 0.01);
    if (algorithm_.id == NLOPT_G_MLSL) {
      const Optimiser local = make_optimiser(NLOPT_LN_BOBYQA, x.size());
      nlopt_set_initial_step(local.get(), run_->step.data());
      nlopt_set_xtol_abs1(local.get(), 0.05);
      nlopt_set_local_optimizer(handle, local.get());
    }
    nlopt_srand(run_->seed);
    double value = 0;
    // Whatever the status, the run has ended or been stopped, and the pass says which.
    nlopt_optimize(handle, x.data(), &value);
    if (pass.error) std::rethrow_exception(pass.error);
    return pass.untried;
  }

  static double objective(unsigned /*size*/, const double* x, double* /*gradient*/, void* data) {
    Pass& pass = *static_cast<Pass*>(data);
    // Some algorithms go on calling after a forced stop.
    if (!pass.stopped) {
      try {
        if (const auto value = pass.search.evaluate(x, pass)) return *value;
      } catch (...) {
        pass.error = std::current_exception();
      }
    }
    pass.stopped = true;
    nlopt_force_stop(pass.optimiser);
    return pass.search.run_->poor_value;
  }

  /// Nothing ends the pass.
  std::optional<double> evaluate(const double* x, Pass& pass) {
    std::vector<double> position(space().parameters().size(), 0.5);
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      if (!std::isfinite(x[axis])) return std::nullopt;
      position[axes_[axis]] = std::clamp(x[axis], 0.0, 1.0);
    }
    auto known = run_->snapped.find(position);
    if (known == run_->snapped.end())
      known = run_->snapped.emplace(position, snap_(position)).first;
    const Point& point = known->second;

    const auto trial = tried().find(point);
    if (!trial) {
      pass.untried = point;
      return std::nullopt;
    }
    // NLopt's own tolerances would let it refine a position within one cell for a long time.
    pass.fruitless = time(*trial) < pass.best ? 0 : pass.fruitless + 1;
    pass.best = std::min(pass.best, time(*trial));
    if (pass.fruitless > algorithm_.patience * (axes_.size() + 2)) return std::nullopt;
    return time(*trial) == no_time ? run_->poor_value : std::log(time(*trial));
  }

  Algorithm algorithm_;
  Snap snap_;
  /// The parameters that have a choice.
  std::vector<std::size_t> axes_;
  std::optional<Run> run_;
  std::optional<std::size_t> last_centre_;
};

}  // namespace

std::vector<NamedStrategy> nlopt_strategies() {
  std::vector<NamedStrategy> strategies;
  for (const Algorithm& algorithm : algorithms) {
    strategies.push_back({algorithm.name, algorithm.summary, [algorithm](const SearchSetup& setup) {
                            return std::make_unique<NloptSearch>(setup, algorithm);
                          }});
  }
  return strategies;
}

}  // namespace hone::detail
