// A team takes whole fibres. It needs no copy of the tensor, and suits fibres of like length.

#include "workloads/ttm/kernel.hpp"

namespace hone::detail {
namespace {

template <class T, class Code>
void sum_fibres(const TtmJob<T>& job, const ConstMemory<Code>& indices) {
  const TtmConfig& c = job.c;
  const int teams = c.block / c.lanes, along = c.lanes / job.layout.across;
  const Index nonzeros = argument("nonzeros", job.p.nonzeros);
  const Index team = let("team", thread_id() / c.lanes);
  const Index lane = let("lane", thread_id() % c.lanes / job.layout.across);
  const TtmColumns<T> columns(job, job.layout.staged ? team : Index(0));
  if (job.layout.staged) columns.stage(0);

  for (const Index round : range(c.chunk, Unroll{1}).named("round")) {
    const Index fibre = let("fibre", (columns.part * c.chunk + round) * teams + team);
    const Value<bool> exists = fibre < argument("fibres", job.p.fibres);
    // The bounds change nothing, but prove that the counter fits in 32 bits.
    const Index begin = let("begin", min(Index(job.starts.load_if(exists, fibre)), nonzeros));
    const Index end = let("end", min(Index(job.starts.load_if(exists, fibre + 1)), nonzeros));
    extras::RegisterTile<T> sums = columns.zero_sums();
    for (const Index first : range(begin + lane, end, along * c.unroll, Unroll{1})) {
      Values<T> values;
      std::vector<extras::ValueTile<T>> rows;
      for (int i = 0; i < c.unroll; ++i) {
        const Index at = first + i * along;
        const Value<bool> inside = i == 0 ? Value<bool>(true) : at < end;
        values.push_back(job.values.load_if(inside, at, 1, c.loads).front());
        const extras::Positions row = indices.load_if(inside, at, 1, c.loads).front();
        rows.push_back(columns.read(row.only_if(inside)));
      }
      for (int i = 0; i < c.unroll; ++i) sums += outer(values[i], rows[i]);
    }
    const auto totals = strided_sum(sums, c.lanes, job.layout.across);
    when(all(exists, lane == 0), [&] { columns.write(job.y, fibre, totals); });
  }
}

}  // namespace

template <class T>
void plan_by_fibres(Plan& plan, const TtmJob<T>& job) {
  const TtmConfig& c = job.c;
  const Grid grid{ceil_div(job.p.fibres, c.block / c.lanes * c.chunk) * job.layout.tiles};
  const auto launch = [&](const auto& indices) {
    plan.launch("ttm_fibres", grid, Block{c.block}, [&] { sum_fibres(job, indices); });
  };
  if (!c.narrow) return launch(job.indices);

  const auto narrow = plan.scratch<std::uint16_t>("narrow", job.p.nonzeros);
  plan.stage("prepare", [&] {
    plan.launch("ttm_narrow", Threads{job.p.nonzeros}, Block{c.block}, [&] {
      when(global_id() < argument("nonzeros", job.p.nonzeros),
           [&] { narrow[global_id()] = cast<std::uint16_t>(job.indices[global_id()]); });
    });
  });
  launch(narrow);
}

template void plan_by_fibres(Plan&, const TtmJob<float>&);
template void plan_by_fibres(Plan&, const TtmJob<double>&);

}  // namespace hone::detail
