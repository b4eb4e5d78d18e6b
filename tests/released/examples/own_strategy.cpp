#include <hone/tuner.hpp>

#include "row_sums.hpp"

// Tries the neighbours of the best config so far, and random configs when it has none left.
class HillClimb : public hone::Strategy {
 public:
  explicit HillClimb(const hone::SearchSetup& setup) : space_(setup.space), random_(setup.seed) {}

  std::optional<hone::Point> ask() override {
    if (untried_.empty()) return space_.sample(random_);
    hone::Point next = std::move(untried_.back());
    untried_.pop_back();
    return next;
  }

  void tell(const hone::Point& point, std::optional<double> time) override {
    if (!time || (best_ && *best_ <= *time)) return;
    best_ = time;
    untried_ = space_.neighbours(point);
  }

 private:
  hone::SearchSpace space_;
  hone::Random random_;
  std::optional<double> best_;
  std::vector<hone::Point> untried_;
};

int main(int argc, char** argv) {
  const auto make = [](const hone::SearchSetup& setup) {
    return std::make_unique<HillClimb>(setup);
  };
  return hone::command_line(argc, argv, {example::RowSums{}}, {{"climb", "a hill climb", make}});
}
