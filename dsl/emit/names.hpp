#pragma once

#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace hone::detail {

/// Any text as a short C identifier: letters, digits and single underscores, a letter first.
std::string identifier(std::string_view text);

/// Hands out identifiers that clash with nothing in CUDA C++ or OpenCL C, nor with each other.
class Names {
 public:
  /// `wanted` if it is free, else something like it.
  std::string take(std::string_view wanted);
  /// `stem` with the lowest number that has not been used yet.
  std::string take_numbered(std::string_view stem);
  /// i, j, k and so on.
  std::string take_counter();

  [[nodiscard]] std::size_t mark() const { return order_.size(); }
  /// Frees the names that were taken since the mark, at the end of a scope.
  void release(std::size_t mark);

 private:
  bool claim(const std::string& name);

  std::set<std::string> taken_;
  std::vector<std::string> order_;
  std::unordered_map<std::string, int> next_number_;
};

}  // namespace hone::detail
