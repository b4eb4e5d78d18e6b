// Fences and atomics of device scope, as OpenCL C 2.0 and 3.0 have them.
//
// Those of OpenCL C 1.2 count as having the scope of a work-group, and so order nothing between
// blocks. Two fences synchronise through an atomic only if each is in the same thread as its side
// of the atomic. The DSL lets another thread of the block fence, across a barrier, so an atomic
// that has to order other accesses brings its own fences. The atomic itself is relaxed: any
// stronger order is optional in OpenCL 3.0, except for a fence.

#include <fmt/format.h>

#include "dsl/emit/dialect.hpp"

namespace hone::detail {
namespace {

constexpr std::string_view relaxed = "memory_order_relaxed";

std::string fence_statement(std::string_view order) {
  return fmt::format(
      "atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_{}, memory_scope_device);\n",
      order);
}

/// The integer type that an atomic on such an element works on.
std::string word_of(const Dialect& dialect, Type type) {
  return dialect.type(!is_real(type) ? type : type == Type::f64 ? Type::u64 : Type::u32);
}

/// A call on the element at `address`. `middle` is empty or ends with a comma.
std::string explicit_call(std::string_view function, std::string_view word,
                          std::string_view middle) {
  return fmt::format("atomic_{}_explicit((volatile __global atomic_{}*)address,\n    {}{}, {})",
                     function, word, middle, relaxed, "memory_scope_device");
}

/// Statements that leave the element's former value in `old`.
std::string update(Atomic kind, Type type, const std::string& word, std::string_view name) {
  const auto define_old = [&](const std::string& value) {
    return fmt::format("{} old = {};\n", word, value);
  };
  const auto swap = [&](const std::string& value) {
    return explicit_call("compare_exchange_strong", word,
                         fmt::format("&old, {}, {}, ", value, relaxed));
  };
  if (is_real(type)) {
    const std::string updated =
        fmt::format("as_{}({})", word,
                    real_update(kind, type == Type::f64 ? "as_double(old)" : "as_float(old)"));
    return define_old(explicit_call("load", word, "")) + "while (!" + swap(updated) + ") {}\n";
  }
  if (kind == Atomic::load) return define_old(explicit_call("load", word, ""));
  if (kind == Atomic::cas) return define_old("expected") + swap("value") + ";\n";
  if (kind == Atomic::count) {
    return define_old(explicit_call("fetch_add", word, "1u, ")) + "if (old == value) " +
           explicit_call("exchange", word, "0u, ") + ";\n";
  }
  return define_old(explicit_call(name, word, "value, "));
}

}  // namespace

std::string real_update(Atomic kind, std::string_view old) {
  if (kind == Atomic::add) return fmt::format("{} + value", old);
  return fmt::format("{}({}, value)", kind == Atomic::min ? "fmin" : "fmax", old);
}

std::string scoped_fence(Dialect& dialect) {
  return dialect.helper("void", "hone_fence", "void", fence_statement("acq_rel"));
}

std::string scoped_atomic(Dialect& dialect, Atomic kind, Type type, bool ordered) {
  static constexpr std::array names = {"fetch_add", "fetch_min", "fetch_max", "fetch_and",
                                       "fetch_or",  "fetch_xor", "exchange",  "compare_exchange",
                                       "count",     "read"};
  const char* name = names.at(static_cast<int>(kind));
  const std::string element = dialect.type(type);
  return dialect.helper(element, fmt::format("hone_{}_{}", name, element),
                        fmt::format("__global {0}* address, {1}{0} value", element,
                                    kind == Atomic::cas ? element + " expected, " : ""),
                        fmt::format("{}{}{}return {};", ordered ? fence_statement("release") : "",
                                    update(kind, type, word_of(dialect, type), name),
                                    ordered ? fence_statement("acquire") : "",
                                    is_real(type) ? fmt::format("as_{}(old)", element) : "old"));
}

std::string scoped_load(Dialect& dialect, Type type) {
  const std::string element = dialect.type(type);
  return dialect.helper(
      element, "hone_atomic_load_" + element, fmt::format("__global {}* address", element),
      fmt::format("return as_{}({});", element, explicit_call("load", word_of(dialect, type), "")));
}

}  // namespace hone::detail
