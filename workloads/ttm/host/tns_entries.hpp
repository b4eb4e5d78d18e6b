#pragma once

// Parses the entries in a run of a .tns file's lines, knowing nothing of the other runs.

#include "workloads/ttm/host/host.hpp"

namespace hone::detail {

/// What the start of a file says about its entries.
struct TnsColumns {
  enum class Last { value, index, either };

  int count = 0;
  Last last = Last::either;
  /// For each column, its mode's size if a header gives it.
  std::array<std::int64_t, max_order + 1> sizes{};
};

template <class T>
struct TnsEntries {
  /// What a column's indices are like. Lines count from 1 in this run, and 0 is none.
  struct Column {
    std::int64_t largest = 0;
    /// The first lines with a 0, which rules out counting from 1, and with the mode's size, which
    /// rules out counting from 0.
    std::int64_t zero_line = 0, size_line = 0;
  };

  /// Stops at the first bad line.
  void parse(std::string_view text, const TnsColumns& form);

  std::int64_t count = 0, lines = 0;
  /// All columns but the last.
  std::vector<std::int32_t> leading;
  /// The last one as values, and as indices. Each is complete only if it can be read that way.
  std::vector<T> values;
  std::vector<std::int32_t> last;
  std::array<Column, max_order + 1> columns;
  /// What is wrong with the last line, if anything.
  std::string error;

 private:
  bool parse_plain(std::string_view& text, const TnsColumns& form);
  void parse_line(std::string_view line, const TnsColumns& form);
  void note_index(int column, std::int64_t index, const TnsColumns& form);
};

/// Nothing unless the field is a whole number from 0 to 2^53, however it is written.
std::optional<std::int64_t> parse_count(std::string_view field);

std::vector<std::string_view> fields_of(std::string_view line);

}  // namespace hone::detail
