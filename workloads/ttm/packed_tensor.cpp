#include "workloads/ttm/packed_tensor.hpp"

namespace hone::detail {
namespace {

using Int = Value<std::int32_t>;

Int int_argument(std::string_view name, std::int64_t value) {
  return cast<std::int32_t>(argument(name, value));
}

/// The first number from `begin` up to `end` for which `is_before` fails, or `end`.
Int bisect(const Int& begin, const Int& end,
           const std::function<Value<bool>(const Int&)>& is_before) {
  Var<std::int32_t> low("low", begin), high("high", end);
  loop_while([&] { return low < high; },
             [&] {
               const Int middle = let("middle", low + (high - low) / 2);
               when(is_before(middle), [&] { low = middle + 1; }).otherwise([&] { high = middle; });
             });
  return low;
}

}  // namespace

template <class T>
PackedTensor<T>::PackedTensor(Plan& plan, const TtmJob<T>& job)
    : codes_per_word(job.c.narrow ? 2 : 1),
      value_width(std::min<int>(job.c.unroll, 16 / sizeof(T))),
      word_width(std::min(job.c.unroll / codes_per_word, 4)),
      values(plan.scratch<T>("entries", job.layout.entries())),
      words(plan.scratch<std::uint32_t>("codes", job.layout.entries() / codes_per_word)),
      first_segments(plan.scratch<std::int32_t>("first_segments", job.layout.chunks())),
      carried(plan.scratch<std::int32_t>("carried", job.layout.chunks())),
      job_(job),
      positions_(job.starts),
      sources_(job.starts) {
  plan.stage("prepare", [&] {
    if (job.layout.slabs > 1) find_segments(plan);
    plan.launch("ttm_pack", Threads{job.layout.chunks()}, Block{helper_block(plan)}, [&] {
      when(global_id() < argument("chunks", job.layout.chunks()),
           [&] { pack_chunk(let("chunk", global_id())); });
    });
  });
}

template <class T>
Index PackedTensor<T>::first_unit(const Index& slab) const {
  if (job_.layout.slabs == 1) return slab * argument("units", job_.layout.units);
  const Int before = positions_[slab * argument("fibres", job_.p.fibres)];
  // One more for each slab makes room for its last, partial unit.
  return before / job_.layout.unit_entries + cast<std::int32_t>(slab);
}

template <class T>
Index PackedTensor<T>::place(const Index& chunk, const Index& i, int count, int width) const {
  const int teams = job_.layout.teams_per_warp;
  return chunk / teams * (teams * count) + chunk % teams * width + i / width * (teams * width) +
         i % width;
}

template <class T>
void PackedTensor<T>::find_segments(Plan& plan) {
  const TtmLayout& layout = job_.layout;
  const Block block{helper_block(plan)};
  next_ = job_.p.fibres;
  const auto sources = plan.scratch<std::int32_t>("sources", layout.segments + next_);
  plan.launch("ttm_cut", Threads{layout.segments + next_}, block, [&] {
    const Index fibres = argument("fibres", job_.p.fibres), segment = let("segment", global_id());
    when(segment < argument("count", layout.segments + next_), [&] {
      const Index top = let("top", segment / fibres * argument("slab_rows", layout.slab_rows));
      sources[segment] = bisect(job_.starts[segment % fibres], job_.starts[segment % fibres + 1],
                                [&](const Int& at) { return Index(job_.indices[at]) < top; });
    });
  });

  // A scan in two passes, in which each thread takes a run of segments.
  const std::int64_t runs = std::min<std::int64_t>(ceil_div(layout.segments, 16), 4096);
  const auto totals = plan.scratch<std::int32_t>("totals", runs);
  const auto positions = plan.scratch<std::int32_t>("positions", layout.segments + 1);
  const auto scan = [&](bool second_pass) {
    when(global_id() >= argument("runs", runs), [] { exit_thread(); });
    const Index length = argument("length", ceil_div(layout.segments, std::max(runs, 1L)));
    const Index begin = let("begin", global_id() * length);
    Var<std::int32_t> total("total", 0);
    if (second_pass) {
      for (const Index run : range(global_id())) total += totals[run];
      when(global_id() == 0, [&] { positions[0] = 0; });
    }
    for (const Index i : range(begin, min(begin + length, argument("segments", layout.segments)))) {
      total += max(sources[i + argument("fibres", next_)] - sources[i], 1);
      if (second_pass) positions[i + 1] = total;
    }
    if (!second_pass) totals[global_id()] = total;
  };
  plan.launch("ttm_count", Threads{runs}, block, [&] { scan(false); });
  plan.launch("ttm_scan", Threads{runs}, block, [&] { scan(true); });
  positions_ = positions;
  sources_ = sources;
}

template <class T>
void PackedTensor<T>::pack_chunk(const Index& chunk) const {
  const TtmLayout& layout = job_.layout;
  const int length = job_.c.chunk, teams = layout.teams_per_warp;
  const Int fibres = int_argument("fibres", job_.p.fibres);
  const Int slab = let("slab", bisect(1, int_argument("slabs", layout.slabs), [&](const Int& s) {
                                 return first_unit(s) <= chunk / teams;
                               }) - 1);
  const Int slab_begin = let("slab_begin", positions_[slab * fibres]);
  const Int slab_end = let("slab_end", positions_[(slab + 1) * fibres]);
  const Int in_slab = let("in_slab", cast<std::int32_t>(chunk - first_unit(slab) * teams));
  const Int begin = let("begin", slab_begin + min(in_slab * length, slab_end - slab_begin));
  const Int end = let("end", min(begin + length, slab_end));
  const Int segment =
      let("first_segment", bisect(slab * fibres + 1, (slab + 1) * fibres, [&](const Int& s) {
                             return positions_[s] <= begin;
                           }) - 1);
  first_segments[chunk] = segment;
  carried[chunk] = select(all(begin < end, positions_[segment + 1] <= end),
                          in_slab - (positions_[segment] - slab_begin) / length, 0);
  pack_entries(chunk, slab, segment, begin, end);
}

// Two rows that share the 128 bytes of the banks collide if both are even or both are odd. So
// within each piece of a segment, a team takes even and odd rows in turn for as long as both last,
// and its neighbour starts with the other kind.
template <class T>
void PackedTensor<T>::pack_entries(const Index& chunk, const Index& slab, const Int& first_segment,
                                   const Int& begin, const Int& end) const {
  const TtmLayout& layout = job_.layout;
  const int length = job_.c.chunk;
  const int kinds = layout.staged && layout.row_bytes < TtmLayout::bank_bytes ? 2 : 1;
  const Int zero_row = int_argument("slab_rows", layout.slab_rows);
  const Int top = let("top", cast<std::int32_t>(slab) * zero_row);
  const auto row_of = [&](const Int& at) { return job_.indices[at] - top; };

  Var<std::int32_t> segment("segment", first_segment - 1), segment_end("segment_end", begin);
  // For each kind of row, the piece's next non-zero that may be of that kind.
  std::vector<Var<std::int32_t>> cursors = variables<std::int32_t>("cursor", kinds, 0);
  Var<std::int32_t> piece_end("piece_end", 0);
  Var<std::uint32_t> word("word", 0);
  for (const Index i : range(length, Unroll{1})) {
    const Int position = let("position", begin + cast<std::int32_t>(i));
    when(all(position < end, position == segment_end), [&] {
      segment += 1;
      segment_end = positions_[segment + 1];
      const Int shift = let("shift", sources_[segment] - positions_[segment]);
      for (Var<std::int32_t>& cursor : cursors) cursor = position + shift;
      piece_end = min(end + shift, sources_[segment + int_argument("next", next_)]);
    });
    for (int kind = 0; kind < kinds && kinds > 1; ++kind) {
      Var<std::int32_t>& cursor = cursors[kind];
      loop_while([&] { return cursor < piece_end; },
                 [&] {
                   when((row_of(cursor) & 1) == kind, [] { break_loop(); });
                   cursor += 1;
                 });
    }
    const Value<bool> takes_first =
        any(all((i + chunk) % 2 == 0, cursors.front() < piece_end), cursors.back() >= piece_end);
    const Int at = let("at", select(takes_first, cursors.front(), cursors.back()));
    Var<T> value("value", 0);
    Var<std::int32_t> row("row", layout.staged ? zero_row : Int(0));
    when(at < piece_end, [&] {
      value = job_.values[at];
      row = row_of(at);
      when(takes_first, [&] { cursors.front() = at + 1; }).otherwise([&] {
        cursors.back() = at + 1;
      });
    });
    const auto ends = cast<std::uint32_t>(all(position < end, position + 1 == segment_end));
    const Value<std::uint32_t> code = let("code", cast<std::uint32_t>(row) * 2 + ends);
    values[place(chunk, i, length, value_width)] = value;
    word = job_.c.narrow ? (word >> 16) | (code << 16) : code;
    when((i + 1) % codes_per_word == 0, [&] {
      words[place(chunk, i / codes_per_word, length / codes_per_word, word_width)] = word;
    });
  }
}

template class PackedTensor<float>;
template class PackedTensor<double>;

}  // namespace hone::detail
