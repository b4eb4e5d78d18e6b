// The stages of a plan. Between them, the number is `data`: weighted, with its columns transformed.

#include "workloads/prp/columns.hpp"
#include "workloads/prp/rows.hpp"
#include "workloads/prp/sizing.hpp"
#include "workloads/prp/stages.hpp"

namespace hone {
namespace mersenne {
namespace {

/// The audit's 1,000 iterations.
constexpr int audit_blocks = 25;
constexpr int audit_block_iterations = 40;

void for_each_element(Plan& plan, std::string_view name, std::int64_t count,
                      const std::function<void(const Index&)>& body) {
  plan.launch(name, Threads{count}, Block{std::min(256, plan.device().max_block)},
              [&] { when(global_id() < argument("count", count), [&] { body(global_id()); }); });
}

void launch_exchange(Plan& plan, const Geometry& g, const InOut<double>& data,
                     const InOut<double>& product, bool both_ways) {
  for_each_element(plan, "exchange", std::int64_t{2} * g.pairs * g.span, [&](const Index& i) {
    // The padding is never written, and so is not read.
    const Index at = i + i / argument("line", g.line) * argument("padding", g.padding);
    const Complex own = load_complex(data, at);
    when(argument("both_ways", int{both_ways}) != 0,
         [&] { store_complex(data, at, load_complex(product, at)); });
    store_complex(product, at, own);
  });
}

/// `errors` is the round-off slots, and then the number of failed checks.
void launch_report(Plan& plan, const InOut<std::uint32_t>& errors, const Out<double>& roundoff,
                   const Out<std::uint32_t>& failures) {
  constexpr int lanes = 32;
  plan.launch("report", Grid{1}, Block{lanes}, [&] {
    Var<std::uint32_t> own("own", 0);
    for (Index i : range(thread_id(), Carrier::roundoff_slots, lanes)) own = max(own, errors[i]);
    const Value<std::uint32_t> largest = group_max(own, lanes);
    when(thread_id() == 0, [&] {
      roundoff[0] = from_upper_half(largest);
      failures[0] = errors[Carrier::roundoff_slots];
    });
  });
}

/// Gerbicz's check as `GerbiczRun` makes it, with the comparison on the device. Then one squaring
/// of the start, so that the outputs are those of a plain call.
void add_audit(Plan& plan, std::int64_t limbs, const Out<Prp::Limb>& residue,
               const InOut<std::uint32_t>& errors) {
  const auto expected = plan.scratch<Prp::Limb>("expected", limbs);
  const auto include = [&](std::initializer_list<std::string_view> stages) {
    for (const std::string_view name : stages) plan.include(name);
  };
  plan.include(stage::keep);
  for (int block = 0; block < audit_blocks; ++block) {
    if (block > 0) plan.include(stage::accumulate);
    plan.include(stage::square, audit_block_iterations);
  }
  include({stage::multiply, stage::store});
  for_each_element(plan, "expect", limbs, [&](const Index& i) { expected[i] = residue[i]; });
  plan.include(stage::swap);
  plan.include(stage::square, audit_block_iterations);
  include({stage::keep, stage::load, stage::multiply, stage::store});
  for_each_element(plan, "compare", limbs, [&](const Index& i) {
    when(expected[i] != residue[i], [&] { atomic_max(errors[Carrier::roundoff_slots], 1); });
  });
  include({stage::load, stage::square});
}

}  // namespace
}  // namespace mersenne

void Prp::plan(Plan& plan, const Problem& p, const Config& c, Out<Limb> residue,
               Out<double> roundoff, Out<std::uint32_t> failures, In<Limb> start) {
  using namespace mersenne;
  const Geometry geometry(p.exponent, c);
  check_memory(geometry, c, plan.device());
  const auto data = plan.scratch<double>("data", 2 * geometry.size);
  const auto product = plan.scratch<double>("product", 2 * geometry.size);
  const auto spectrum = plan.scratch<double>("spectrum", 2 * geometry.size);
  const auto errors = plan.scratch<std::uint32_t>("errors", Carrier::roundoff_slots + 1);
  const ColumnBuffers buffers{data, Words(plan, geometry, c.height),
                              WeightTables(plan, geometry, c.height), errors};
  const Roots roots(plan, geometry.points);
  const auto relay = c.fused ? std::optional(Relay(plan, geometry, c.height)) : std::nullopt;
  const Rows rows(plan, geometry, c, roots);
  const Columns columns(plan, c, buffers);
  // What runs seldom has small kernels, which all configs of one geometry share.
  const Config plain = plain_config(c, plan.device());
  const Rows plain_rows(plan, geometry, plain, roots);
  const Columns plain_columns(plan, plain, buffers);

  plan.stage(stage::rows, [&] { rows.square(data); });
  plan.stage(stage::columns, [&] {
    if (relay) return columns.inverse_and_forward(*relay);
    columns.inverse(1);
    columns.forward();
  });
  plan.include(stage::rows);
  plan.include(stage::columns);

  plan.stage(stage::load, [&] {
    buffers.words.unpack(plan, start);
    plain_columns.forward();
  });
  plan.stage(stage::store, [&] {
    plain_columns.inverse(geometry.span);
    buffers.words.pack(plan, residue);
  });
  plan.stage(stage::report, [&] { launch_report(plan, errors, roundoff, failures); });
  plan.stage(stage::prepare, [&] {
    for_each_element(plan, "clear", Carrier::roundoff_slots + 1,
                     [&](const Index& i) { errors[i] = 0; });
    if (relay) relay->reset(plan);
    plan.include(stage::load);
  });
  plan.stage("finish", [&] {
    plan.include(stage::store);
    plan.include(stage::report);
  });

  plan.stage(stage::keep, [&] { launch_exchange(plan, geometry, data, product, false); });
  plan.stage(stage::swap, [&] { launch_exchange(plan, geometry, data, product, true); });
  plan.stage(stage::multiply, [&] {
    plain_rows.multiply(data, product, spectrum);
    plan.include(stage::columns);
  });
  plan.stage(stage::accumulate, [&] {
    for (const std::string_view name : {stage::swap, stage::multiply, stage::swap})
      plan.include(name);
  });
  plan.stage("audit", [&] { add_audit(plan, limb_count(p.exponent), residue, errors); });
}

}  // namespace hone
