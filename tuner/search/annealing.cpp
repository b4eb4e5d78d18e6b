#include <algorithm>
#include <cmath>

#include "tuner/search/heuristic.hpp"
#include "tuner/search/strategies.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t annealing_opening = 8;
// Temperatures are in units of log time: at first, a move that is 20% slower is often accepted.
constexpr double hot = 0.2;
constexpr double cold = 0.005;

/// One chain. Each result is a possible move when it arrives, wherever the chain has gone since.
class Annealing final : public Heuristic {
 public:
  explicit Annealing(const SearchSetup& setup)
      : Heuristic(setup), cycle_(std::clamp<std::size_t>(budget().value_or(200), 20, 400)) {}

 private:
  std::optional<Point> choose() override {
    if (tried().size() < annealing_opening || !current_) return std::nullopt;
    for (int attempt = 0; attempt < 256; ++attempt) {
      Point move = wander(tried()[*current_], 1 + attempt / 32);
      const auto trial = tried().find(move);
      if (!trial) return move;
      consider(*trial);
    }
    return std::nullopt;
  }

  void learn(std::size_t trial) override {
    consider(trial);
    if (results() == annealing_opening && !ranking().empty()) current_ = ranking().front();
  }

  void consider(std::size_t trial) {
    if (time(trial) == no_time) return;
    const double phase = static_cast<double>(results() % cycle_) / static_cast<double>(cycle_);
    const double temperature = hot * std::pow(cold / hot, phase);
    if (!current_ ||
        random().uniform() < std::pow(time(*current_) / time(trial), 1 / temperature)) {
      current_ = trial;
    }
  }

  /// The results from one reheating to the next.
  std::size_t cycle_;
  std::optional<std::size_t> current_;
};

}  // namespace

std::unique_ptr<Strategy> make_annealing(const SearchSetup& setup) {
  return std::make_unique<Annealing>(setup);
}

}  // namespace hone::detail
