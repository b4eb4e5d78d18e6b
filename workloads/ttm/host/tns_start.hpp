#pragma once

// Works out a .tns file's form from its first lines.

#include "workloads/ttm/host/banner.hpp"
#include "workloads/ttm/host/tns_entries.hpp"

namespace hone::detail {

/// Everything throws UsageError with the file, the line and the cause.
class TnsStart {
 public:
  struct Line {
    std::string text;
    std::int64_t number = 0, fields = 0;
  };

  TnsStart(const std::string& name, const TnsForm& asked);

  /// Takes the next line. Returns whether it needs more.
  bool add(std::string_view text, std::int64_t number);
  /// Sets the members below, and returns those of its lines that are entries.
  std::span<const Line> settle();

  [[noreturn]] void fail(std::int64_t line, const std::string& what) const;

  /// Empty where only all the entries can tell.
  TnsForm form;
  TnsColumns columns;
  /// 0 without a header.
  int stated_order = 0;
  std::optional<std::int64_t> stated_entries;
  std::int64_t stated_entries_line = 0;
  Banner::Mirror mirror = Banner::Mirror::none;

 private:
  [[nodiscard]] const Line& header_line(std::size_t position, std::int64_t fields,
                                        const std::string& what) const;
  [[nodiscard]] std::int64_t header_number(const Line& line, std::int64_t field,
                                           std::string_view what, std::int64_t least,
                                           std::int64_t most) const;
  void read_sizes(const Line& line, std::int64_t order);
  void read_entry_count(const Line& line);
  std::size_t read_header();
  std::size_t read_header_after_banner(const Banner& banner);
  void choose_columns(const Line& entry);

  const std::string& name_;
  std::optional<Banner> banner_;
  std::vector<Line> first_;
  /// For messages: a reading that may be the real cause of an error.
  std::string guess_;
};

}  // namespace hone::detail
