// Every team takes the same number of entries of a PackedTensor, however long the fibres are, and
// writes a row of sums whenever a segment ends. What a chunk has summed since then is its carry,
// which a second kernel adds to that segment's row. With several slabs, a third adds up the rows of
// each fibre's segments. Nothing is atomic, so the order of the additions is fixed.

#include "workloads/residency.hpp"
#include "workloads/ttm/packed_tensor.hpp"

namespace hone::detail {
namespace {

using extras::RegisterTile;
using extras::ValueTile;

/// What a thread should be able to have.
constexpr int wanted_registers = 64;

template <class T>
class ChunkSums {
 public:
  ChunkSums(const TtmJob<T>& job, const PackedTensor<T>& packed, const Memory<T>& rows,
            const Memory<T>& carries)
      : job_(job),
        c_(job.c),
        packed_(packed),
        rows_(rows),
        carries_(carries),
        warp_(let("warp", thread_id() / job.layout.warp)),
        team_(let("team", thread_id() % job.layout.warp / c_.lanes)),
        columns_(job, !job.layout.staged                             ? Index(0)
                      : job.layout.row_bytes < TtmLayout::bank_bytes ? team_ / 2
                                                                     : team_) {}

  /// Each warp takes one unit.
  void one_unit() const {
    const Index unit = let("unit", columns_.part * warps() + warp_);
    when(unit < argument("units", job_.layout.units), [&] { sum_unit(unit); });
  }

  /// The block takes its share of the units, and stages each slab that they belong to.
  void share_of_units(std::int64_t parts) const {
    const Index slabs = argument("slabs", job_.layout.slabs);
    const Index most = argument("units", job_.layout.units);
    // The bounds change nothing, but prove that what follows fits in 32 bits.
    const auto first_unit = [&](const Index& slab) {
      return max(min(packed_.first_unit(slab), most), 0);
    };
    const auto slab_of = [&](const Index& unit) {
      const Index segment = packed_.first_segments[unit * job_.layout.teams_per_warp];
      return min(segment / argument("fibres", job_.p.fibres), slabs - 1);
    };
    const Index units = let("all_units", first_unit(slabs));
    const Index count = argument("parts", parts);
    const auto boundary = [&](const Index& part) {
      return units / count * part + units % count * part / count;
    };
    const Index begin = let("begin", boundary(columns_.part));
    const Index end = let("end", boundary(columns_.part + 1));
    for (const Index slab :
         range(slab_of(begin), slab_of(max(end - 1, 0)) + 1, 1, Unroll{1}).named("slab")) {
      columns_.stage(slab);
      for (const Index unit : range(max(begin, first_unit(slab)) + warp_,
                                    min(end, first_unit(slab + 1)), warps(), Unroll{1})
                                  .named("unit")) {
        sum_unit(unit);
      }
      barrier();
    }
  }

 private:
  /// `unroll` entries of a chunk.
  struct Entries {
    ValueTile<T> values;
    ValueTile<std::uint32_t> words;
  };

  [[nodiscard]] int warps() const { return c_.block / job_.layout.warp; }

  template <class E>
  ValueTile<E> load(const Memory<E>& memory, const Index& unit, const Index& step, int per_element,
                    int width) const {
    const int teams = job_.layout.teams_per_warp, count = c_.unroll / per_element;
    const Index first =
        unit * (teams * c_.chunk / per_element) + team_ * width + step * (teams * count);
    return extras::load(memory, {first, count / width, teams * width, width}, c_.loads);
  }

  [[nodiscard]] Entries load(const Index& unit, const Index& step) const {
    return {load(packed_.values, unit, step, 1, packed_.value_width),
            load(packed_.words, unit, step, packed_.codes_per_word, packed_.word_width)};
  }

  void sum_unit(const Index& unit) const {
    const Index chunk = let("chunk", unit * job_.layout.teams_per_warp + team_);
    Var<std::int32_t> segment("segment", packed_.first_segments[chunk]);
    RegisterTile<T> sums = columns_.zero_sums();
    const int steps = c_.chunk / c_.unroll;
    if (c_.ahead && steps > 1) {
      const Entries first = load(unit, 0);
      RegisterTile<T> values("next_value", first.values);
      RegisterTile<std::uint32_t> words("next_word", first.words);
      for (const Index step : range(steps, Unroll{1}).named("step")) {
        const Entries present{values, words};
        when(step + 1 < steps, [&] {
          const Entries next = load(unit, step + 1);
          values = next.values;
          words = next.words;
        });
        add(present, sums, segment);
      }
    } else {
      for (const Index step : range(steps, Unroll{1}).named("step")) {
        add(load(unit, step), sums, segment);
      }
    }
    columns_.write(carries_, chunk, sums);
  }

  void add(const Entries& entries, RegisterTile<T>& sums, Var<std::int32_t>& segment) const {
    const auto code = [&](int i) {
      const Value<std::uint32_t> word = entries.words[i / packed_.codes_per_word];
      return !c_.narrow ? word : i % 2 == 0 ? word & 0xFFFF : word >> 16;
    };
    // Rows are read in batches that fit the registers. Global memory needs more in flight.
    const int batch_bytes = job_.layout.staged ? 64 : 128;
    const int batch = std::clamp(batch_bytes / int(sums.size() * sizeof(T)), 1, c_.unroll);
    for (int first = 0; first < c_.unroll; first += batch) {
      std::vector<ValueTile<T>> rows;
      rows.reserve(batch);
      for (int i = 0; i < batch; ++i) rows.push_back(columns_.read(code(first + i) >> 1));
      for (int i = 0; i < batch; ++i) {
        sums += outer(entries.values[first + i], rows[i]);
        when((code(first + i) & 1) != 0, [&] {
          columns_.write(rows_, segment, sums);
          segment += 1;
          sums = 0;
        });
      }
    }
  }

  const TtmJob<T>& job_;
  const TtmConfig& c_;
  const PackedTensor<T>& packed_;
  Memory<T> rows_, carries_;
  const Index warp_, team_;
  const TtmColumns<T> columns_;
};

template <class T>
void add_carries(Plan& plan, const TtmJob<T>& job, const PackedTensor<T>& packed,
                 const Memory<T>& rows, const Memory<T>& carries) {
  const int vector = job.c.vector;
  const std::int64_t count = job.layout.chunks() * job.p.rank;
  plan.launch("ttm_carry", Threads{count / vector}, Block{helper_block(plan)}, [&] {
    const Index rank = argument("rank", job.p.rank), own = let("own", global_id() * vector);
    const Value<bool> exists = own < argument("count", count);
    const Index earlier = let("earlier", packed.carried.load_if(exists, own / rank));
    const Index segment = let("segment", packed.first_segments.load_if(exists, own / rank));
    when(earlier > 0, [&] {
      const Index target = let("target", segment * rank + own % rank);
      RegisterTile<T> sums("sum", vector, 0);
      sums += rows.load(target, vector);
      for (const Index back : range(min(earlier, own / rank), Unroll{4})) {
        sums += carries.load(own - (back + 1) * rank, vector);
      }
      rows.store(target, sums.values());
    });
  });
}

template <class T>
void add_slabs(Plan& plan, const TtmJob<T>& job, const Memory<T>& rows) {
  const int vector = job.c.vector;
  const std::int64_t count = job.p.fibres * job.p.rank;
  plan.launch("ttm_slabs", Threads{count / vector}, Block{helper_block(plan)}, [&] {
    const Index outputs = argument("count", count), own = let("own", global_id() * vector);
    when(own < outputs, [&] {
      RegisterTile<T> sums("sum", vector, 0);
      for (const Index slab : range(argument("slabs", job.layout.slabs), Unroll{4})) {
        sums += rows.load(slab * outputs + own, vector);
      }
      job.y.store(own, sums.values());
    });
  });
}

}  // namespace

template <class T>
void plan_by_nonzeros(Plan& plan, const TtmJob<T>& job) {
  const TtmConfig& c = job.c;
  const TtmLayout& layout = job.layout;
  const PackedTensor<T> packed(plan, job);
  Memory<T> rows = job.y;
  if (layout.slabs > 1) rows = plan.scratch<T>("segment_sums", layout.segments * job.p.rank);
  const auto carries = plan.scratch<T>("carries", layout.chunks() * job.p.rank);

  std::int64_t parts = ceil_div(layout.units, c.block / layout.warp);
  int resident = 0;
  if (layout.staged) {
    // Staging is dear, so there are only as many blocks as run at once.
    resident = resident_blocks(plan.device(), c.block, wanted_registers, c.shared_kib * 1024);
    parts = std::min(parts, std::max(plan.device().compute_units * resident / layout.tiles, 1L));
  }
  const auto sum_chunks = [&] {
    const ChunkSums<T> sums(job, packed, rows, carries);
    layout.staged ? sums.share_of_units(parts) : sums.one_unit();
  };
  plan.launch("ttm_chunks", Grid{parts * layout.tiles}, Block{c.block}, sum_chunks,
              {.min_blocks = resident});
  add_carries(plan, job, packed, rows, carries);
  if (layout.slabs > 1) add_slabs(plan, job, rows);
}

template void plan_by_nonzeros(Plan&, const TtmJob<float>&);
template void plan_by_nonzeros(Plan&, const TtmJob<double>&);

}  // namespace hone::detail
