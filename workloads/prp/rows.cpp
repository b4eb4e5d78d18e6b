#include "workloads/prp/rows.hpp"

#include "workloads/prp/fixed.hpp"

namespace hone::mersenne {
namespace {

/// The outputs of a last butterfly, in both halves of a pair.
using Halves = std::array<Complexes, 2>;

/// With A at frequency k and B the conjugate of what is at -k, the product of two real sequences
/// has A₁A₂ - h (A₁ - B₁)(A₂ - B₂) and B₁B₂ less the same, where h = (1 + w^k) / 4. These are -h.
Complexes couplings(const Complex& theta, int radix) {
  // Output q of the butterfly has w^k = θ e^(-2πi q / radix).
  const auto turned = [&](int q) -> Complex {
    if (q == 0) return theta;
    if (4 * q == radix) return {theta.im, -theta.re};
    const Root w = root_of_unity(q, radix);
    return theta * Complex{w.re.real(), w.im.real()};
  };
  return complexes(radix, [&](int q) -> Complex {
    const bool is_opposite = radix % 2 == 0 && 2 * q >= radix;
    const Complex w = turned(is_opposite ? q - radix / 2 : q);
    const double quarter = is_opposite ? 0.25 : -0.25;
    return {fma(w.re, quarter, -0.25), w.im * quarter};
  });
}

Complex square_add(const Complex& z, const Complex& c) {
  return {fma(z.re, z.re, fma(-z.im, z.im, c.re)), fma(z.re + z.re, z.im, c.im)};
}

}  // namespace

/// One block's work on one pair of rows, or on one part of it that the middle passes have cut.
class Rows::Kernel {
 public:
  explicit Kernel(const Rows& rows)
      : rows_(rows),
        stages_(rows.stages_),
        last_(stages_.last()),
        // Backwards, to start with what a middle pass has just left in the cache.
        number_(rows.geometry_.pairs * rows.config_.middle - 1 - block_id()),
        transform_(stages_, 2, rows.config_.row_threads),
        twiddles_("twiddles", 2 * row_twiddle_count(stages_)) {
    fill_twiddles();
  }

  /// All stages but the last.
  void forward(const InOut<double>& from) const {
    for (int stage = 0; stage < last_; ++stage) {
      transform_.each(stage, [&](const Butterfly& b) {
        const Complexes x = stage > 0 ? transform_.read(b) : load(from, b.sequence, b.offset, 0);
        transform_.write(b, forward_butterfly(x, twiddles(b)));
      });
      barrier();
    }
  }

  /// The last stage. `change` gets the spectrum and its couplings, and may leave it empty.
  void turn(const std::function<void(const Butterfly&, Halves&, const Complexes&)>& change) const {
    transform_.each_across(last_, [&](const Butterfly& b) {
      const int radix = stages_.radix(last_);
      const Complexes theta = powers(std::max(radix - 1, 1), rows_.config_.twiddles, [&](int j) {
        return rows_.last_twiddles_(b, j) * load_complex(twiddles_, stages_.before(last_) + j - 2);
      });
      Halves halves;
      for (const int half : {0, 1}) {
        halves.at(half) = forward_butterfly(transform_.read(in_sequence(b, half)), theta);
      }
      change(b, halves, couplings(theta[0], radix));
      for (const int half : {0, 1}) {
        if (halves.at(half).empty()) continue;
        transform_.write(in_sequence(b, half), inverse_butterfly(halves.at(half), theta));
      }
    });
  }

  void inverse(const InOut<double>& to) const {
    for (int stage = last_ - 1; stage >= 0; --stage) {
      barrier();
      transform_.each(stage, [&](const Butterfly& b) {
        const Complexes x = inverse_butterfly(transform_.read(b), twiddles(b));
        stage > 0 ? transform_.write(b, x) : store(to, b.sequence, b.offset, 0, x);
      });
    }
  }

  /// The numbers of a butterfly of the first stage, or in like order those of the last.
  [[nodiscard]] Complexes load(const InOut<double>& from, const Index& half, const Index& first,
                               int stage) const {
    return complexes(stages_.radix(stage), [&](int j) {
      return load_complex(from, at(half, first, j * step(stage)), rows_.config_.row_loads);
    });
  }

  void store(const InOut<double>& to, const Index& half, const Index& first, int stage,
             const Complexes& x) const {
    for (int j = 0; j < stages_.radix(stage); ++j) {
      store_complex(to, at(half, first, j * step(stage)), x[j], rows_.config_.stores);
    }
  }

 private:
  [[nodiscard]] int step(int stage) const { return stages_.size() / stages_.radix(stage); }

  [[nodiscard]] Index at(const Index& half, const Index& column, int offset) const {
    const int parts = rows_.config_.middle;
    return rows_.geometry_.at(number_ / parts, half, number_ % parts * stages_.size() + column,
                              offset);
  }

  /// Power j for frequency k of a stage is entry `j * before + k - 1`. The last stage has only
  /// frequency 0 here, since the others differ from it by a factor that all rows share.
  void fill_twiddles() const {
    const PrpConfig& config = rows_.config_;
    const Index own =
        let("row_frequency", rows_.frequency(number_ / config.middle, number_ % config.middle,
                                             rows_.middle_.last() + 1));
    const int count = row_twiddle_count(stages_);
    const auto entry = [&](int turn) { return turn * config.row_threads + thread_id(); };
    const auto values =
        complexes(static_cast<int>(ceil_div(count, config.row_threads)), [&](int turn) {
          const Index place = min(entry(turn) + 1, count);
          Index power = own * (place - stages_.before(last_) + 1);
          for (int stage = last_ - 1; stage >= 0; --stage) {
            if (turn * config.row_threads + 1 >= stages_.before(stage + 1)) break;
            const int before = stages_.before(stage);
            const Index frequency = own + place % before * (config.height * config.middle);
            const Index j = min(place / before, stages_.radix(stage) - 1);
            power = select(place < stages_.before(stage + 1), frequency * j * stages_.after(stage),
                           power);
          }
          return rows_.roots_(power);
        });
    for (int turn = 0; turn < std::ssize(values); ++turn) {
      when(entry(turn) < count, [&] { store_complex(twiddles_, entry(turn), values[turn]); });
    }
    barrier();
  }

  [[nodiscard]] Complexes twiddles(const Butterfly& b) const {
    return complexes(stages_.radix(b.stage) - 1, [&](int i) {
      return load_complex(twiddles_, b.frequency + ((i + 1) * stages_.before(b.stage) - 1));
    });
  }

  const Rows& rows_;
  const Stages& stages_;
  int last_;
  Index number_;
  BlockTransform transform_;
  Shared<double> twiddles_;
};

Rows::Rows(Plan& plan, const Geometry& geometry, const PrpConfig& config, const Roots& roots)
    : plan_(plan),
      geometry_(geometry),
      config_(config),
      roots_(roots),
      middle_(middle_stages(config.middle)),
      stages_(row_stages(geometry.width, config.pair_radix, config.row_radix)),
      last_twiddles_(plan, "row_twiddles", stages_, stages_.last()),
      options_(
          occupancy(plan.device(), row_shared_bytes(stages_), config.row_threads,
                    std::max(stages_.largest_radix(), 5 * stages_.radix(stages_.last()) / 2))) {}

void Rows::launch(std::string_view name, const std::function<void(const Kernel&)>& body) const {
  plan_.launch(
      name, Grid{geometry_.pairs * config_.middle}, Block{config_.row_threads},
      [&] { body(Kernel(*this)); }, options_);
}

void Rows::square(const InOut<double>& data) const {
  forward_middle(data, data);
  launch("square_rows", [&](const Kernel& kernel) {
    kernel.forward(data);
    kernel.turn([](const Butterfly&, Halves& halves, const Complexes& coupling) {
      for (std::size_t q = 0; q < coupling.size(); ++q) {
        const Complex shared = coupling[q] * mersenne::square(halves[0][q] - halves[1][q]);
        for (Complexes& half : halves) half[q] = square_add(half[q], shared);
      }
    });
    kernel.inverse(data);
  });
  inverse_middle(data);
}

void Rows::multiply(const InOut<double>& data, const InOut<double>& factor,
                    const InOut<double>& spectrum) const {
  const int last = stages_.last();
  forward_middle(spectrum, factor);
  launch("transform_rows", [&](const Kernel& kernel) {
    kernel.forward(config_.middle > 1 ? spectrum : factor);
    kernel.turn([&](const Butterfly& b, Halves& halves, const Complexes&) {
      for (const int half : {0, 1})
        kernel.store(spectrum, half, b.frequency, last, halves.at(half));
      halves = {};
    });
  });
  forward_middle(data, data);
  launch("multiply_rows", [&](const Kernel& kernel) {
    kernel.forward(data);
    kernel.turn([&](const Butterfly& b, Halves& halves, const Complexes& coupling) {
      const Halves other{kernel.load(spectrum, 0, b.frequency, last),
                         kernel.load(spectrum, 1, b.frequency, last)};
      for (std::size_t q = 0; q < coupling.size(); ++q) {
        const Complex shared =
            coupling[q] * ((halves[0][q] - halves[1][q]) * (other[0][q] - other[1][q]));
        for (const int half : {0, 1}) {
          halves.at(half)[q] = multiply_add(halves.at(half)[q], other.at(half)[q], shared);
        }
      }
    });
    kernel.inverse(data);
  });
  inverse_middle(data);
}

}  // namespace hone::mersenne
