#pragma once

// Sparse tensors of float or double on the host: reading them, and sorting them into fibres.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace hone {

/// Entries in any order. Those with the same indices add up.
template <class T>
struct SparseTensor {
  /// One for each of the 2 to 8 modes.
  std::vector<std::int32_t> sizes;
  /// From 0. The indices of an entry adjoin.
  std::vector<std::int32_t> indices;
  std::vector<T> values;

  bool operator==(const SparseTensor&) const = default;
};

/// How a .tns file is read. What is left empty is told from the file.
struct TnsForm {
  /// Whether sizes come before the entries.
  std::optional<bool> header;
  /// Whether the last column holds values. Otherwise it is an index, and every value is 1.
  std::optional<bool> values;
  /// 0 or 1.
  std::optional<int> index_base;

  bool operator==(const TnsForm&) const = default;
};

/// Reads a .tns file, gzipped or not, on all cores. `taken` gets the whole form that it was read
/// in. Throws UsageError, with the number of a bad line.
template <class T>
SparseTensor<T> read_tns(const std::string& path, const TnsForm& form = {},
                         TnsForm* taken = nullptr);

/// A tensor's non-empty fibres along one mode, in the lexicographic order of their coordinates.
/// They are the rows of a CSR matrix.
template <class T>
struct Fibres {
  std::vector<std::int32_t> sizes;
  int mode = 0;
  /// For each fibre, its indices in the other modes.
  std::vector<std::int32_t> coordinates;
  /// Fibre `f` has the non-zeros from `starts[f]` up to `starts[f + 1]`.
  std::vector<std::int32_t> starts{0};
  /// For each non-zero, its index in the mode. They rise within a fibre.
  std::vector<std::int32_t> indices;
  std::vector<T> values;

  [[nodiscard]] std::int64_t count() const { return std::ssize(starts) - 1; }
};

/// Sorts on all cores, and sums duplicates. Throws UsageError for an invalid tensor or mode.
template <class T>
Fibres<T> sort_into_fibres(const SparseTensor<T>& tensor, int mode);

/// Writes the tensor that has `rank` values of `y` for each fibre, in FROSTT form and without its
/// zeros, but with at least one entry. A name that ends in .gz is gzipped. The file is replaced at
/// once, or Error is thrown, as it is for a value that is not finite.
template <class T>
void write_tns(const std::string& path, const Fibres<T>& fibres, int rank,
               std::type_identity_t<std::span<const T>> y);

}  // namespace hone
