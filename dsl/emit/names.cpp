#include "dsl/emit/names.hpp"

#include <algorithm>

#include "dsl/ir/operations.hpp"
#include "support/text.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t longest_identifier = 48;

std::set<std::string> words(std::string_view text) {
  const auto list = split(text, ' ');
  return {list.begin(), list.end()};
}

/// Keywords, types, predefined macros, and the functions that generated code calls.
bool is_reserved(const std::string& name) {
  static const auto keywords = words(
      "alignas alignof and and_eq asm auto bitand bitor break case catch class co_await co_return "
      "co_yield compl complex concept const const_cast constant consteval constexpr constinit "
      "continue decltype default defined delete do dynamic_cast else enum explicit export extern "
      "false for friend generic global goto if imaginary inline kernel linux local mutable "
      "namespace new noexcept not not_eq nullptr operator or or_eq pipe private protected public "
      "read_only read_write register reinterpret_cast requires restrict return signed sizeof "
      "static "
      "static_assert static_cast struct switch template this thread_local throw true try typedef "
      "typeid typename typeof uniform union unix unsigned using vec_step virtual void volatile "
      "while "
      "write_only xor xor_eq assert printf errno stdin stdout stderr unroll main "
      "threadIdx blockIdx blockDim gridDim warpSize barrier mem_fence min max abs llabs popcount "
      "clz mul_hi shared_memory");
  static const auto maths = [] {
    std::set<std::string> functions;
    for (const Operation& row : operations) {
      if (row.c.level == Level::primary && !row.c.text.empty()) functions.emplace(row.c.text);
    }
    return functions;
  }();
  static const auto types = words(
      "bool char uchar short ushort int uint long ulong longlong ulonglong half float double quad");
  if (keywords.contains(name) || maths.contains(name) || name.ends_with("_t")) return true;
  if (name.ends_with('f') && maths.contains(name.substr(0, name.size() - 1))) return true;
  if (types.contains(name.substr(0, name.find_first_of("0123456789")))) return true;
  // Names that start with two capitals, or M_, may be macros.
  const auto is_capital = [](char c) { return (c >= 'A' && c <= 'Z') || c == '_'; };
  return name.size() > 1 && is_capital(name[0]) && is_capital(name[1]);
}

bool has_reserved_prefix(const std::string& name) {
  static const std::vector<const char*> prefixes = {"hone_", "cl_",    "cles_", "as_",
                                                    "atom",  "get_",   "make_", "convert_",
                                                    "vload", "vstore", "cuda"};
  return std::ranges::any_of(prefixes,
                             [&](const char* prefix) { return name.starts_with(prefix); });
}

}  // namespace

std::string identifier(std::string_view text) {
  std::string name;
  for (const char c : text.substr(0, longest_identifier)) {
    if (is_letter(c) || is_digit(c)) {
      name += c;
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  return name.empty() || is_digit(name[0]) || has_reserved_prefix(name) ? "v" + name : name;
}

bool Names::claim(const std::string& name) {
  if (!taken_.insert(name).second) return false;
  order_.push_back(name);
  return true;
}

std::string Names::take(std::string_view wanted) {
  std::string name = identifier(wanted);
  if (is_reserved(name)) name += '_';
  return claim(name) ? name : take_numbered(name);
}

std::string Names::take_numbered(std::string_view stem) {
  std::string prefix = identifier(stem);
  if (prefix != "t") prefix += '_';
  while (true) {
    std::string name = prefix + std::to_string(++next_number_[prefix]);
    if (is_reserved(name)) name += '_';
    if (claim(name)) return name;
  }
}

std::string Names::take_counter() {
  for (const char* name : {"i", "j", "k", "l", "m"}) {
    if (claim(name)) return name;
  }
  return take_numbered("i");
}

void Names::release(std::size_t mark) {
  for (; order_.size() > mark; order_.pop_back()) taken_.erase(order_.back());
}

}  // namespace hone::detail
