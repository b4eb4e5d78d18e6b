#include "workloads/prp/twiddles.hpp"

#include <bit>

#include "workloads/prp/fixed.hpp"

namespace hone::mersenne {
namespace {

void append(std::vector<double>& table, Root w) {
  table.insert(table.end(), {w.re.real(), w.im.real()});
}

std::vector<double> coarse_roots(std::int64_t n, std::int64_t step) {
  std::vector<double> table;
  for (std::int64_t k = 0; k < n; k += step) append(table, root_of_unity(k, n));
  return table;
}

/// Less 1, so that the product with a coarse root is a small correction and adds little error.
std::vector<double> fine_roots(std::int64_t n, std::int64_t step) {
  std::vector<double> table;
  for (std::int64_t k = 0; k < step; ++k) {
    const Root w = root_of_unity(k, n);
    append(table, {{w.re.units - Fixed::one}, w.im});
  }
  return table;
}

/// Even a stage of radix 1 has its θ, which the squaring needs.
int stage_entries(const Stages& stages, int stage) {
  return std::max(stages.radix(stage) - 1, 1) * stages.before(stage);
}

std::vector<double> stage_roots(const Stages& stages, int first) {
  std::vector<double> table;
  for (int stage = first; stage <= stages.last(); ++stage) {
    const int frequencies = stages.before(stage);
    for (int i = 0; i < stage_entries(stages, stage); ++i) {
      append(table,
             root_of_unity((i / frequencies + 1) * (i % frequencies), stages.before(stage + 1)));
    }
  }
  return table;
}

}  // namespace

Roots::Roots(Plan& plan, std::int64_t n)
    : step_(std::int64_t{1} << (std::bit_width(std::uint64_t(n)) - 1) / 2),
      coarse_(plan.table("coarse_roots", coarse_roots(n, step_))),
      fine_(plan.table("fine_roots", fine_roots(n, step_))) {}

Complex Roots::operator()(const Index& k) const {
  const Complex coarse = load_complex(coarse_, k / step_);
  return coarse + coarse * load_complex(fine_, k % step_);
}

StageTwiddles::StageTwiddles(Plan& plan, std::string_view name, const Stages& stages, int first)
    : stages_(stages), first_(first), table_(plan.table(name, stage_roots(stages, first))) {}

Complex StageTwiddles::operator()(const Butterfly& b, int j) const {
  int start = (j - 1) * stages_.before(b.stage);
  for (int stage = first_; stage < b.stage; ++stage) start += stage_entries(stages_, stage);
  return load_complex(table_, b.frequency + start);
}

Complexes powers(int count, PrpConfig::Factors how, const std::function<Complex(int)>& power) {
  Complexes result;
  result.reserve(count);
  for (int j = 1; j <= count; ++j) {
    const int top = static_cast<int>(std::bit_floor(unsigned(j)));
    const bool is_given = how == PrpConfig::Factors::stored || j == top;
    result.push_back(is_given ? power(j) : result[top - 1] * result[j - top - 1]);
  }
  return result;
}

}  // namespace hone::mersenne
