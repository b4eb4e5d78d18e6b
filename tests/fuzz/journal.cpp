// The reader of journals. What it takes must be written and read again without loss, and export.

#include "tuner/journal/journal.hpp"

#include "tuner/exchange/export.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace hone::detail;
  JournalContents contents;
  try {
    contents = parse_journal("fuzz", {reinterpret_cast<const char*>(data), size});
  } catch (const hone::UsageError&) {
    return 0;
  }
  const JournalContents again = parse_journal("again", journal_text(contents.sections));
  if (!again.damage.empty() || again.sections.size() != contents.sections.size()) std::abort();
  for (std::size_t i = 0; i < again.sections.size(); ++i) {
    if (again.sections[i].trials.size() != contents.sections[i].trials.size()) std::abort();
    t4_results(contents.sections[i]);
    kernel_tuner_cache(contents.sections[i]);
  }
  return 0;
}
