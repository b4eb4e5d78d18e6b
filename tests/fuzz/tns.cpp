// Any text, in any form, is refused with a UsageError, or gives a tensor that sorts into valid
// fibres. It reads the same at once as a line at a time. The matrix reader gets it too.

#include <cstdlib>

#include "workloads/input/text_file.hpp"
#include "workloads/ttm/host/host.hpp"

namespace {

hone::detail::Lines pieces_of(std::string_view text, bool by_line) {
  return [=]() mutable {
    const std::string_view before = text;
    if (!by_line) return std::exchange(text, {});
    hone::detail::take_line(text);
    return before.substr(0, before.size() - text.size());
  };
}

std::optional<hone::SparseTensor<float>> tensor_of(const hone::detail::Lines& lines,
                                                   const hone::TnsForm& form) {
  try {
    return hone::detail::parse_tns<float>(lines, "fuzz", form, nullptr);
  } catch (const hone::UsageError&) {
    return std::nullopt;
  }
}

bool matrix_is_whole_or_refused(std::string_view text) {
  try {
    const auto matrix = hone::detail::parse_matrix<double>(pieces_of(text, false), "fuzz");
    return matrix.rows * matrix.columns == std::ssize(matrix.values);
  } catch (const hone::UsageError&) {
    return true;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  // The length picks the second form, so that the corpus stays plain files.
  hone::TnsForm forced;
  if (size % 3 > 0) forced.header = size % 3 == 1;
  if (size / 3 % 3 > 0) forced.values = size / 3 % 3 == 1;
  if (size / 9 % 3 > 0) forced.index_base = int(size / 9 % 3) - 1;
  for (const hone::TnsForm& form : {hone::TnsForm{}, forced}) {
    const auto tensor = tensor_of(pieces_of(text, false), form);
    if (tensor != tensor_of(pieces_of(text, true), form)) std::abort();
    if (tensor) hone::ttm_problem(sort_into_fibres(*tensor, int(size % tensor->sizes.size())), 1);
  }
  if (!matrix_is_whole_or_refused(text)) std::abort();
  return 0;
}
