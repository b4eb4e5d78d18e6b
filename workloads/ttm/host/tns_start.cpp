#include "workloads/ttm/host/tns_start.hpp"

#include <fmt/format.h>

#include "support/reading.hpp"
#include "workloads/input/text_file.hpp"
#include "workloads/ttm/host/data_line.hpp"

namespace hone::detail {
namespace {

/// The lines of the longest header and of the first entry tell the form.
constexpr std::size_t telling_lines = 4;

std::string too_many_modes(std::int64_t order) {
  return fmt::format("the order is {}; valid orders are 2 to {}", order, max_order);
}

}  // namespace

TnsStart::TnsStart(const std::string& name, const TnsForm& asked) : form(asked), name_(name) {
  if (form.index_base.value_or(0) != 0 && form.index_base != 1) {
    throw UsageError(fmt::format("indices count from 0 or 1, not {}", *form.index_base));
  }
  columns.sizes.fill(max_tensor_size);
}

bool TnsStart::add(std::string_view text, std::int64_t number) {
  if (first_.empty() && !banner_) {
    banner_ = reading(fmt::format("{}:{}", name_, number),
                      [&] { return read_banner(text, Wanted::tensor); });
    if (banner_ && form.header == false)
      fail(number, "this is " + banner_->name + ", which has a header");
    if (banner_) return true;
  }
  Line line{std::string(text), number, std::ssize(fields_of(text))};
  if (line.fields > 0) first_.push_back(std::move(line));
  return first_.size() < telling_lines;
}

std::span<const TnsStart::Line> TnsStart::settle() {
  if (first_.empty()) throw UsageError(fmt::format("{}: has no entries", name_));
  const auto entries =
      std::span(first_).subspan(banner_ ? read_header_after_banner(*banner_) : read_header());
  if (!entries.empty()) choose_columns(entries.front());
  return entries;
}

void TnsStart::fail(std::int64_t line, const std::string& what) const {
  throw UsageError(fmt::format("{}:{}: {}{}", name_, line, what, guess_));
}

const TnsStart::Line& TnsStart::header_line(std::size_t position, std::int64_t fields,
                                            const std::string& what) const {
  const Line& line = first_[std::min(position, first_.size() - 1)];
  const std::int64_t found = position < first_.size() ? line.fields : 0;
  if (found == fields) return line;
  fail(line.number, fmt::format("expected {} of the header, found {}{}", what, found,
                                punctuation_hint(line.text, false)));
}

std::int64_t TnsStart::header_number(const Line& line, std::int64_t field, std::string_view what,
                                     std::int64_t least, std::int64_t most) const {
  const std::string_view text = fields_of(line.text)[field];
  const std::optional<std::int64_t> number = parse_count(text);
  if (number && *number >= least && *number <= most) return *number;
  fail(line.number, fmt::format("expected a header's {}, from {} to {}, found {}{}", what, least,
                                most, in_quotes(text), punctuation_hint(line.text, false)));
}

void TnsStart::read_sizes(const Line& line, std::int64_t order) {
  if (order > max_order) fail(line.number, too_many_modes(order));
  for (int mode = 0; mode < order; ++mode)
    columns.sizes[mode] = header_number(line, mode, "size", 1, max_tensor_size);
  columns.count = stated_order = int(order);
  columns.last = TnsColumns::Last::index;
}

void TnsStart::read_entry_count(const Line& line) {
  stated_entries = header_number(line, line.fields - 1, "number of entries", 0, max_tensor_size);
  stated_entries_line = line.number;
}

/// Returns its number of lines. It is the order, perhaps with the number of entries, and then the
/// sizes; or one line of sizes, perhaps with the number of entries.
std::size_t TnsStart::read_header() {
  const Line& top = first_.front();
  const auto fields = [&](std::size_t i) { return i < first_.size() ? first_[i].fields : 0; };
  const bool order_first =
      top.fields == 1 || (top.fields == 2 && parse_count(fields_of(top.text)[0]) == fields(1) &&
                          (fields(1) > 2 || fields(2) == 3 || form.header == true));
  if (!form.header && !order_first && fields(1) == top.fields + 1) {
    guess_ = fmt::format(" (line {} is a field short, so it was taken as a header)", top.number);
  }
  if (!form.header) form.header = order_first || !guess_.empty();
  if (!*form.header) return 0;

  if (order_first) {
    const std::int64_t order = header_number(top, 0, "order", 2, max_order);
    if (top.fields == 2) read_entry_count(top);
    read_sizes(header_line(1, order, fmt::format("the {} sizes", order)), order);
    return 2;
  }
  const bool has_count = fields(1) == top.fields && top.fields > 2 && form.values != false;
  read_sizes(top, top.fields - int{has_count});
  if (has_count) read_entry_count(top);
  return 1;
}

std::size_t TnsStart::read_header_after_banner(const Banner& banner) {
  form.header = true;
  if (banner.format == Banner::Format::extended_frostt) return read_header();
  form.values = form.values.value_or(banner.has_values);
  form.index_base = form.index_base.value_or(1);
  mirror = banner.mirror;
  const Line& top = first_.front();
  if (banner.format == Banner::Format::sptensor) {
    const std::int64_t order =
        header_number(header_line(0, 1, "one number, the order"), 0, "order", 2, max_order);
    read_sizes(header_line(1, order, fmt::format("the {} sizes", order)), order);
    read_entry_count(header_line(2, 1, "one number, the count"));
    return 3;
  }
  if (top.fields < 3) fail(top.number, "expected the sizes and the number of entries");
  read_sizes(top, top.fields - 1);
  read_entry_count(top);
  if (mirror != Banner::Mirror::none && (stated_order != 2 || columns.sizes[0] != columns.sizes[1]))
    fail(top.number, "this is " + banner.name + ", so it must be square");
  return 1;
}

void TnsStart::choose_columns(const Line& entry) {
  using Last = TnsColumns::Last;
  if (stated_order > 0) {
    form.values = form.values.value_or(entry.fields != stated_order);
    columns.count = stated_order + int{*form.values};
  } else {
    if (!form.values && entry.fields <= 2) form.values = false;
    // A first value that no index could be settles it, and makes for clearer messages.
    const bool is_whole =
        fields_of(entry.text).back().find_first_not_of("0123456789") == std::string_view::npos;
    if (!form.values && (entry.fields > max_order || !is_whole)) form.values = true;
    const std::int64_t order = entry.fields - int{form.values.value_or(false)};
    if (order < 2 || order > max_order)
      fail(entry.number, too_many_modes(order) + punctuation_hint(entry.text, false));
    columns.count = int(entry.fields);
  }
  columns.last = !form.values ? Last::either : *form.values ? Last::value : Last::index;
}

}  // namespace hone::detail
