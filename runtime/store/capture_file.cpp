#include "runtime/store/capture_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include "runtime/store/json.hpp"
#include "runtime/store/tuned_file.hpp"
#include "support/hash.hpp"
#include "support/output_file.hpp"
#include "support/text.hpp"

namespace hone::detail {
namespace {

constexpr std::string_view capture_format = "hone-capture";
constexpr int capture_version = 1;
constexpr std::int64_t longest_capture_header = 1 << 20;

Hasher capture_hasher(const std::string& workload, const Settings& problem) {
  return Hasher() << workload << key_of(problem);
}

std::string argument_text(const std::string& name, std::int64_t count, std::string_view type) {
  return fmt::format("{}: {} {}", name, count, type);
}

Descriptor open_capture(const std::string& path) {
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) throw UsageError(fmt::format("{}: cannot be read: {}", path, system_error_text()));
  return file;
}

}  // namespace

std::string capture_name(const std::string& workload, const Settings& problem) {
  return fmt::format("{}-{}{}", path_component(workload), hash(key_of(problem)).substr(0, 16),
                     capture_extension);
}

void write_capture(const std::string& path, const std::string& workload, const Settings& problem,
                   std::span<const Slot> slots, std::span<const std::vector<std::byte>> contents) {
  Hasher hasher = capture_hasher(workload, problem);
  Json arguments = Json::array();
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (!slots[i].is_read()) continue;
    hasher << hash(contents[i]);
    arguments.push_back({{"name", slots[i].name},
                         {"type", to_string(slots[i].type)},
                         {"count", slots[i].count},
                         {"bytes", slots[i].bytes()}});
  }
  OutputFile file(path);
  file.write(to_line({{"format", capture_format},
                      {"version", capture_version},
                      {"workload", workload},
                      {"problem", to_json(problem)},
                      {"arguments", arguments},
                      {"hash", hasher.digest()}}) +
             "\n");
  for (const std::vector<std::byte>& bytes : contents)
    file.write({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  file.finish({.durable = false});
}

CaptureFile::CaptureFile(std::string path) : path_(std::move(path)) {
  read_header(open_capture(path_));
}

void CaptureFile::read_header(const Descriptor& file) {
  const std::string start = read_part(file, path_, 0, longest_capture_header);
  reading(path_, [&] {
    const std::size_t end = start.find('\n', start.find('{'));
    if (end == std::string::npos || start.find(capture_format) > end)
      throw UsageError("it is no capture: its first line does not name the format hone-capture");
    const Json header = parse_json(std::string_view(start).substr(0, end));
    check_format(header, capture_format, capture_version);
    workload = text_at(header, "workload");
    problem = settings_at(header, "problem");
    hash_ = lower(text_at(header, "hash"));
    data_start_ = std::int64_t(end) + 1;
    std::int64_t due = 0;
    for (const Json& own : array_at(header, "arguments")) {
      arguments_.push_back(argument_text(text_at(own, "name"), integer_at(own, "count"),
                                         lower(text_at(own, "type"))));
      if (__builtin_add_overflow(due, integer_at(own, "bytes"), &due)) due = INT64_MAX;
    }
    struct stat status{};
    fstat(file.get(), &status);
    if (const std::int64_t held = status.st_size - data_start_; held != due) {
      throw UsageError(
          fmt::format("it is {}: its header tells of {} bytes of data, and it has {}. Copy it as a "
                      "binary file, "
                      "or capture it again",
                      held < due ? "cut short" : "damaged", due, held));
    }
  });
}

void CaptureFile::read(std::span<const Slot> slots,
                       const std::function<std::span<std::byte>(std::size_t)>& room) const {
  std::vector<std::string> taken;
  for (const Slot& slot : slots) {
    if (slot.is_read()) taken.push_back(argument_text(slot.name, slot.count, to_string(slot.type)));
  }
  if (taken != arguments_) {
    throw UsageError(fmt::format("{}: it holds ({}), and {} now reads ({})", path_,
                                 join(arguments_), workload, join(taken)));
  }
  constexpr std::int64_t piece = 16 << 20;
  const Descriptor file = open_capture(path_);
  Hasher hasher = capture_hasher(workload, problem);
  std::int64_t offset = data_start_;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (!slots[i].is_read()) continue;
    const std::span<std::byte> bytes = room(i);
    for (std::int64_t done = 0; done < std::ssize(bytes); done += piece) {
      const std::string part =
          read_part(file, path_, offset + done, std::min(piece, std::ssize(bytes) - done));
      std::ranges::copy(std::as_bytes(std::span(part)), bytes.begin() + done);
    }
    offset += std::ssize(bytes);
    hasher << hash(bytes);
  }
  if (hasher.digest() == hash_) return;
  throw UsageError(
      fmt::format("{}: it is damaged: its problem or its data do not have the hash in its header. "
                  "Capture it again",
                  path_));
}

}  // namespace hone::detail
