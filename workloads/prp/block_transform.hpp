#pragma once

// Sequences that a block transforms in shared memory, one stage after another.

#include "workloads/prp/complex.hpp"
#include "workloads/prp/geometry.hpp"

namespace hone::mersenne {

/// A butterfly takes the numbers at `offset`, `offset + after`, ... of what earlier stages made of
/// `sequence` for `frequency`, and puts its results in their places.
struct Butterfly {
  int stage;
  Index sequence, frequency, offset;
};

class BlockTransform {
 public:
  using Body = std::function<void(const Butterfly&)>;

  /// Declares the shared memory of `batch` sequences.
  BlockTransform(Stages stages, int batch, int threads);

  /// Spreads the butterflies of a stage over the threads.
  void each(int stage, const Body& body) const { spread(stage, batch_, body); }
  /// As `each`, but for sequence 0 alone: the body sees to the others.
  void each_across(int stage, const Body& body) const { spread(stage, 1, body); }

  [[nodiscard]] Complexes read(const Butterfly& b) const;
  void write(const Butterfly& b, const Complexes& values) const;

 private:
  void spread(int stage, int sequences, const Body& body) const;
  [[nodiscard]] Butterfly numbered(int stage, int sequences, const Index& number) const;
  [[nodiscard]] Index position(const Butterfly& b, int j) const;

  Stages stages_;
  int batch_, threads_;
  SharedLayout layout_;
  Shared<double> memory_;
};

/// The same butterfly in another sequence.
inline Butterfly in_sequence(const Butterfly& b, const Index& sequence) {
  return {b.stage, sequence, b.frequency, b.offset};
}

/// A kernel's options, for as many blocks on a multiprocessor as its shared memory holds, if that
/// leaves each thread the registers for `values` complex numbers.
KernelOptions occupancy(const DeviceInfo& device, std::int64_t shared_bytes, int threads,
                        int values);

}  // namespace hone::mersenne
