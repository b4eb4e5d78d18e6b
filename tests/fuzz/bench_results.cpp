// The file of `hone bench`, and text's trip through CSV.

#include <cstdlib>

#include "support/csv.hpp"
#include "support/text.hpp"
#include "tuner/research/results.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace hone;
  const std::string text(reinterpret_cast<const char*>(data), size);
  const std::vector<std::string> cells{"first", std::string(detail::trim(text))};
  if (detail::parse_csv(detail::csv_line(cells), ',').at(0).cells != cells) std::abort();
  try {
    for (const research::BenchRow& row : research::parse_results(text, "input")) {
      if (row.label.empty() || row.title().empty() || row.time_us.value_or(0) < 0) std::abort();
    }
  } catch (const UsageError&) {
    return 0;
  }
  return 0;
}
