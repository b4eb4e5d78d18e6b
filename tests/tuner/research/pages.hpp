#pragma once

// A search whose times are known, and its page in a browser.

#include "tests/tuner/research/browser.hpp"
#include "tuner/journal/journal.hpp"

namespace hone::test {

using Texts = std::vector<std::string>;

/// A trial takes 1000 / tile µs, twice that unless it is tiled, and `pad` µs more. Those with
/// tile=8 that are not tiled do not compile.
inline detail::JournalSection known_search(int pads = 3) {
  detail::JournalSection section{.id = "known"};
  for (const std::int64_t tile : {1, 2, 8, 10}) {
    for (const std::string algorithm : {"plain", "tiled"}) {
      for (std::int64_t pad = 0; pad < pads; ++pad) {
        detail::Trial& trial = section.trials.emplace_back();
        trial.config = {{"pad", pad}, {"tile", tile}, {"algorithm", algorithm}};
        trial.timing = {
            .median_us = 1000.0 / double(tile) * (algorithm == "plain" ? 2 : 1) + double(pad),
            .spread_us = 0.5,
            .repeats = 3};
        trial.resources = {16 + tile, 2048, 0, 0.75};
        if (tile != 8 || algorithm != "plain") continue;
        trial.status = detail::Status::compile;
        trial.message = "k.cu(" + std::to_string(pad) + "): error: too much shared data";
      }
    }
  }
  detail::Trial winner = section.trials[7 * pads];
  winner.timing.median_us = 80;
  section.conditions = {.workload = "known",
                        .problem = {{"n", 5L}},
                        .device = device_profile("h100"),
                        .cache = "cold",
                        .default_config = section.trials[0].config,
                        .work = {.bytes = 120e6, .operations = 8e8}};
  section.finals = {
      {winner.config, {section.trials[0], winner}, "float kernel;", {3e12, 5e13, 2e13}}};
  return section;
}

inline std::string page_of(const Console& console,
                           const std::vector<detail::JournalSection>& sections) {
  console.write("journal.jsonl", detail::journal_text(sections));
  console.expect("hone report journal.jsonl --output page.html");
  return console.folder / "page.html";
}

/// The cells of the table of trials under a heading.
inline Texts trial_column(Browser& browser, const std::string& name) {
  const Texts names = browser.texts("#trials th");
  const auto position = std::ranges::find(names, name) - names.begin() + 1;
  return browser.texts("#trials td:nth-child(" + std::to_string(position) + ")");
}

inline void check_quiet(const Browser& browser) {
  for (const std::string& complaint : browser.complaints) FAIL_CHECK(complaint);
  for (const std::string& request : browser.requests) FAIL_CHECK("requested ", request);
}

/// Starting one takes longer than a test.
inline Browser& shared_browser() {
  static Browser browser;
  return browser;
}

}  // namespace hone::test
