#pragma once

// What a workload says of its sizes. <hone/sizes.hpp> has the public names.

#include <optional>

#include "hone/detail/reflect.hpp"
#include "hone/dsl/plan.hpp"

namespace hone::detail {

/// A problem whose integers are Sizes.
template <class Problem>
class Symbolic {
 public:
  /// Without a plan the Sizes are constants.
  explicit Symbolic(const Problem& problem, Plan* plan = nullptr)
      : problem_(problem), plan_(plan) {}

  /// A Size for an integer field, and the plain value of any other: `p[&Problem::rows]`.
  template <class Field>
  auto operator[](Field Problem::* member) const {
    if constexpr (Integer<Field>) {
      const auto value = static_cast<std::int64_t>(problem_.*member);
      int position = 0, found = -1;
      for_each_field(problem_, [&](const char*, const auto& field) {
        if (static_cast<const void*>(&field) == &(problem_.*member)) found = position;
        ++position;
      });
      return plan_ != nullptr && found >= 0 ? plan_->symbol(found, value) : Size(value);
    } else {
      return problem_.*member;
    }
  }

 private:
  Problem problem_;
  Plan* plan_;
};

/// The problems that are tuned together, to a few configs and a selector.
struct SizeRange {
  /// The values of an integer field: from `low` to `high`, both included.
  struct Bounds {
    std::string name;
    std::int64_t low = 1, high = 1;
    std::int64_t multiple_of = 1;

    bool operator==(const Bounds&) const = default;
  };

  std::vector<Bounds> sizes;
  /// The other fields. Those that are left out have their defaults. A stride is "dense", which is
  /// its default, "aligned" to 16 bytes, or "other".
  Settings problem;
  /// Limits on the bytes of all the buffers together.
  std::int64_t min_bytes = 0;
  std::optional<std::int64_t> max_bytes;
  int max_configs = 16;
  /// Its worth beside a program's other ranges, by which `tune --all` orders them and shares its
  /// time out.
  double weight = 1;
};

inline constexpr std::size_t most_range_fields = 32, most_symbols = 160;

/// A problem as plain numbers, which a launch can make and compare without allocating.
// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): clearing them would slow every launch.
struct Coordinates {
  /// For each field: a size, the class of a stride, or a word that stands for another value.
  std::array<std::int64_t, most_range_fields> fields;
  /// What its plans' formulas are evaluated with.
  std::array<std::int64_t, most_symbols> symbols;
  std::size_t symbol_count = 0;
  /// Of its buffers together.
  double bytes = 0;
};

enum class StrideClass : std::uint8_t { dense, aligned, other };

template <class Field>
std::int64_t word_of(const Field& field) {
  if constexpr (std::floating_point<Field>) {
    return std::bit_cast<std::int64_t>(double(field));
  } else if constexpr (std::same_as<Field, std::string>) {
    return static_cast<std::int64_t>(std::hash<std::string>{}(field));
  } else {
    return static_cast<std::int64_t>(field);
  }
}

}  // namespace hone::detail
