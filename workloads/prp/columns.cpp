#include "workloads/prp/columns.hpp"

namespace hone::mersenne {

/// One block's work on the columns of one tile. Stage 0, which holds the words, is its caller's.
class Columns::Kernel {
 public:
  Kernel(const Columns& columns, const Index& of_tile)
      : tile(let("tile", of_tile)),
        transform(columns.stages_, columns.config_.columns, columns.config_.column_threads),
        carrier(columns.geometry_),
        radix(columns.stages_.radix(0)),
        step(columns.stages_.after(0)),
        columns_(columns),
        config_(columns.config_),
        last_(columns.stages_.last()) {}

  void inverse() const {
    for (int stage = last_; stage > 0; --stage) {
      transform.each(stage, [&](const Butterfly& b) {
        stage == last_ ? load(b)
                       : transform.write(b, inverse_butterfly(transform.read(b), twiddles(b)));
      });
      barrier();
    }
  }

  void forward(const Value<bool>& stores) const {
    for (int stage = 1; stage <= last_; ++stage) {
      barrier();
      when(stage == last_ ? stores : true, [&] {
        transform.each(stage, [&](const Butterfly& b) {
          stage == last_ ? store(b)
                         : transform.write(b, forward_butterfly(transform.read(b), twiddles(b)));
        });
      });
    }
  }

  /// Finishes the inverse transform, and carries along the rows as if no carry came into the tile.
  /// `keep` gets the words of each butterfly, and `send` each carry for the next tile, with its
  /// place among those of all tiles.
  void carry(const std::optional<Real>& gain,
             const std::function<void(const Butterfly&, const Complexes&,
                                      const std::vector<Weights>&)>& keep,
             const std::function<void(const Index&, const Real&)>& send) {
    transform.each_across(0, [&](const Butterfly& first) {
      auto carries = variables<double>("carry", radix, 0);
      for (Index sequence : range(config_.columns, Unroll{1}).named("sequence")) {
        const Butterfly b = in_sequence(first, sequence);
        const Complexes x = inverse_butterfly(transform.read(b));
        const std::vector<Weights> own = weights(b, gain);
        keep(b, complexes(radix, [&](int j) { return carrier.words(x[j], own[j], carries[j]); }),
             own);
      }
      // The last tile carries into the next row of the first, and the last row into row 0.
      const Value<bool> wraps = tile == columns_.geometry_.tiles - 1;
      const Index box = select(wraps, 1, (tile + 1) * config_.height) + first.offset;
      for (int j = 0; j < radix; ++j) {
        const Index place = box + j * step;
        send(j + 1 < radix ? place : select(all(wraps, place == config_.height), 0, place),
             carries[j]);
      }
    });
    carrier.report(columns_.buffers_.roundoffs);
  }

  /// Weighs the words, and starts the forward transform.
  void begin_forward(const Butterfly& b, const Complexes& words,
                     const std::vector<Weights>& own) const {
    transform.write(
        b, forward_butterfly(complexes(radix, [&](int j) { return weigh(words[j], own[j]); })));
  }

  /// As `begin_forward`, once the carries from the tile before are added.
  void absorb(const Butterfly& b, const Complexes& words, const Values<double>& carries) const {
    const std::vector<Weights> own = weights(b, {});
    begin_forward(
        b, complexes(radix, [&](int j) { return carrier.absorb(words[j], own[j], carries[j]); }),
        own);
  }

  /// Where the two words of input j of a butterfly of stage 0 are.
  [[nodiscard]] Index word_place(const Butterfly& b, int j) const {
    return 2 * (column(b) * config_.height + b.offset + j * step);
  }

  Index tile;
  BlockTransform transform;
  Carrier carrier;
  int radix, step;

 private:
  [[nodiscard]] Index column(const Butterfly& b) const {
    return tile * config_.columns + b.sequence;
  }

  [[nodiscard]] std::vector<Weights> weights(const Butterfly& b,
                                             const std::optional<Real>& gain) const {
    return columns_.buffers_.weights.at(column(b), b.offset, step, radix, config_.weights, gain);
  }

  /// Only the last stage has more twiddles than neighbouring threads can share.
  [[nodiscard]] Complexes twiddles(const Butterfly& b) const {
    return powers(columns_.stages_.radix(b.stage) - 1,
                  b.stage == last_ ? config_.twiddles : PrpConfig::Factors::stored,
                  [&](int j) { return columns_.twiddles_(b, j); });
  }

  /// A butterfly of the last stage. That of frequency -k gives, on conjugates, the partners of the
  /// rows that k gives, in the same order. Two threads side by side then fill whole tiles.
  struct Outer {
    /// With frequency k, and as it lies in shared memory.
    Butterfly own, held;
    /// 1 if it stands for -k.
    Index half;
  };

  [[nodiscard]] Outer outer(const Butterfly& b) const {
    const int frequencies = columns_.stages_.before(last_);
    const int run = config_.interleave;
    const int paired = run == 0 ? 0 : (frequencies - 1) / (2 * run) * run;
    if (paired == 0) return {b, b, 0};
    const Index number = b.frequency;
    const Value<bool> is_paired = number < 2 * paired;
    const Index k = let("k", select(is_paired, number / (2 * run) * run + number % run + 1,
                                    select(number == 2 * paired, 0, number - paired)));
    const Index half = let("half", select(is_paired, number / run % 2, 0));
    return {{b.stage, b.sequence, k, 0},
            {b.stage, b.sequence, select(half == 1, frequencies - k, k), 0},
            half};
  }

  [[nodiscard]] Index start(const Butterfly& b) const {
    return tile * columns_.geometry_.tile_stride + b.sequence;
  }

  /// Where output q lies, and whether it is conjugated there, as a row past the middle is.
  [[nodiscard]] std::pair<Index, Value<bool>> place(const Outer& o, int q) const {
    const int frequencies = columns_.stages_.before(last_);
    const int least_row = q * frequencies;
    const std::int64_t stride = columns_.geometry_.pair_stride;
    const Index within = o.own.frequency * stride + o.half * config_.columns;
    const Index upper = start(o.own) + within + least_row * stride;
    const Index lower =
        start(o.own) - within + ((config_.height - least_row) * stride + config_.columns);
    if (2 * (least_row + frequencies - 1) < config_.height) return {upper, false};
    if (2 * least_row >= config_.height) return {lower, true};
    const Value<bool> is_lower = 2 * (o.own.frequency + least_row) >= config_.height;
    return {select(is_lower, lower, upper), is_lower};
  }

  /// It flips the sign bit, which spares the floating-point unit.
  static Complexes conjugates_in(const Index& half, const Complexes& x) {
    return complexes(static_cast<int>(x.size()), [&](int j) -> Complex {
      return {x[j].re,
              bit_cast<double>(bit_cast<std::uint64_t>(x[j].im) ^ cast<std::uint64_t>(half) << 63)};
    });
  }

  void load(const Butterfly& b) const {
    const Outer o = outer(b);
    const Complexes x = complexes(columns_.stages_.radix(last_), [&](int q) -> Complex {
      const auto [index, is_lower] = place(o, q);
      const Complex z = load_complex(columns_.buffers_.data, index, config_.column_loads);
      return {z.re, select(is_lower, -z.im, z.im)};
    });
    transform.write(o.held, conjugates_in(o.half, inverse_butterfly(x, twiddles(o.own))));
  }

  void store(const Butterfly& b) const {
    const Outer o = outer(b);
    const Complexes x =
        forward_butterfly(conjugates_in(o.half, transform.read(o.held)), twiddles(o.own));
    const auto put = [&](const Index& index, const Complex& z) {
      store_complex(columns_.buffers_.data, index, z, config_.stores);
    };
    for (int q = 0; q < std::ssize(x); ++q) {
      const auto [index, is_lower] = place(o, q);
      put(index, {x[q].re, select(is_lower, -x[q].im, x[q].im)});
    }
    // The other halves of the rows that are paired with themselves.
    when(o.own.frequency == 0, [&] { put(start(b) + config_.columns, conjugate(x[0])); });
    if (config_.height % 2 != 0) return;
    const int frequencies = columns_.stages_.before(last_);
    const int row = config_.height / 2;
    when(o.own.frequency == row % frequencies,
         [&] { put(start(b) + row * columns_.geometry_.pair_stride, x[row / frequencies]); });
  }

  const Columns& columns_;
  const PrpConfig& config_;
  int last_;
};

Columns::Columns(Plan& plan, const PrpConfig& config, const ColumnBuffers& buffers)
    : plan_(plan),
      config_(config),
      buffers_(buffers),
      geometry_(buffers.words.geometry),
      stages_(column_stages(config.height, config.carry_radix, config.column_radix)),
      twiddles_(plan, "column_twiddles", stages_, 1),
      options_(occupancy(plan.device(), column_shared_bytes(stages_, config.columns),
                         config.column_threads,
                         std::max(stages_.largest_radix(), 2 * stages_.radix(0)))) {}

void Columns::forward() const {
  const Words& words = buffers_.words;
  const auto body = [&] {
    const Kernel kernel(*this, block_id());
    kernel.transform.each(0, [&](const Butterfly& b) {
      Values<double> carries;
      const Complexes x = complexes(kernel.radix, [&](int j) -> Complex {
        carries.push_back(words.carries.load_if(
            b.sequence == 0, kernel.tile * config_.height + b.offset + j * kernel.step));
        const Values<std::int32_t> both = words.values.load(kernel.word_place(b, j), 2);
        return {cast<double>(both[0]), cast<double>(both[1])};
      });
      kernel.absorb(b, x, carries);
    });
    kernel.forward(true);
  };
  plan_.launch("forward_columns", Grid{geometry_.tiles}, Block{config_.column_threads}, body,
               options_);
}

void Columns::inverse(double gain) const {
  const Words& words = buffers_.words;
  const auto body = [&] {
    Kernel kernel(*this, block_id());
    kernel.inverse();
    kernel.carry(
        argument("gain", gain),
        [&](const Butterfly& b, const Complexes& x, const std::vector<Weights>&) {
          for (int j = 0; j < kernel.radix; ++j) {
            words.values.store(kernel.word_place(b, j),
                               {cast<std::int32_t>(x[j].re), cast<std::int32_t>(x[j].im)});
          }
        },
        [&](const Index& place, const Real& carry) { words.carries[place] = carry; });
  };
  plan_.launch("inverse_columns", Grid{geometry_.tiles}, Block{config_.column_threads}, body,
               options_);
}

void Columns::inverse_and_forward(const Relay& relay) const {
  const auto body = [&] {
    const Index ticket = relay.draw_ticket();
    Kernel kernel(*this, ticket % geometry_.tiles);
    kernel.inverse();
    kernel.carry(
        {},
        [&](const Butterfly& b, const Complexes& words, const std::vector<Weights>& weights) {
          // The first column waits in shared memory, as words, for its carries.
          when(b.sequence == 0, [&] { kernel.transform.write(b, words); }).otherwise([&] {
            kernel.begin_forward(b, words, weights);
          });
        },
        [&](const Index& box, const Real& carry) {
          when(ticket < geometry_.tiles, [&] { relay.send(box, carry); });
        });
    relay.guard_first_tile(ticket);
    when(ticket > 0, [&] {
      kernel.transform.each_across(0, [&](const Butterfly& b) {
        const Values<double> carries =
            relay.receive(kernel.tile * config_.height + b.offset, kernel.step, kernel.radix);
        kernel.absorb(b, kernel.transform.read(b), carries);
      });
    });
    kernel.forward(ticket > 0);
  };
  plan_.launch("carry_columns", Grid{geometry_.tiles + 1}, Block{config_.column_threads}, body,
               options_);
}

}  // namespace hone::mersenne
