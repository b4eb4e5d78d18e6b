#pragma once

// What a tensor or matrix file of another format says of itself, ahead of its numbers.

#include <optional>
#include <string>
#include <string_view>

namespace hone::detail {

struct Banner {
  enum class Format { sptensor, market_coordinate, market_array, extended_frostt };
  /// Whether an entry stands for its mirror image too, and with which sign.
  enum class Mirror { none, same, negated };

  Format format;
  /// For messages.
  std::string name;
  bool has_values = true;
  Mirror mirror = Mirror::none;
};

enum class Wanted { tensor, matrix };

/// Nothing unless the line is a banner. Throws UsageError, with the format's name, if hone cannot
/// read that format as what is wanted.
std::optional<Banner> read_banner(std::string_view line, Wanted wanted);

}  // namespace hone::detail
