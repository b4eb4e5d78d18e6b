#pragma once

// TTM's host code: limits, readers and synthetic tensors.

#include "hone/ttm.hpp"

namespace hone::detail {

inline constexpr int max_rank = 256;
inline constexpr int max_order = 8;
/// Of a mode, and of the number of entries.
inline constexpr std::int64_t max_tensor_size = 0x7FFFFFFF;

/// Throws UsageError unless there are 2 to 8 modes, none empty, and `mode` is one of them.
void check_mode(const std::vector<std::int32_t>& sizes, int mode);

/// Calls `body(begin, end)` on all cores, with ranges of fibres that have like numbers of
/// non-zeros.
void share_fibres(std::span<const std::int32_t> starts,
                  const std::function<void(std::int64_t, std::int64_t)>& body);

/// Fibres of log-normal lengths that match a normalised problem's counts and `longest`. The indices
/// of each are spread evenly over the mode.
void synthesize_fibres(const TtmProblem& p, std::span<std::int32_t> starts,
                       std::span<std::int32_t> indices);

/// Numbers in [-1, 1), the same on every machine.
template <class T>
void fill_uniform(std::span<T> values, std::uint64_t seed) {
  parallel_for(std::ssize(values), [&](std::int64_t begin, std::int64_t end) {
    for (auto i = begin; i < end; ++i) values[i] = T(random_bits(seed, i) >> 40) * T(0x1p-23) - 1;
  });
}

/// Gives a text in pieces of whole lines, and then an empty one.
using Lines = std::function<std::string_view()>;

/// `name` is for messages.
template <class T>
SparseTensor<T> parse_tns(const Lines& lines, const std::string& name, const TnsForm& form,
                          TnsForm* taken);

template <class T>
struct DenseMatrix {
  std::int64_t rows = 0;
  int columns = 0;
  std::vector<T> values;
};

/// A row on each line, with blanks or commas between its numbers, or a Matrix Market array.
template <class T>
DenseMatrix<T> parse_matrix(const Lines& lines, const std::string& name);
template <class T>
DenseMatrix<T> read_matrix(const std::string& path);

}  // namespace hone::detail
