#include "runtime/launch/capture.hpp"

#include <fmt/format.h>

#include <cstring>
#include <filesystem>

#include "dsl/describe/workload.hpp"
#include "dsl/tiles/model/model.hpp"
#include "hone/dsl/error.hpp"
#include "runtime/store/capture_file.hpp"
#include "support/file_lock.hpp"

namespace hone::detail {
namespace {

constexpr int most_captures = 4096;

using Contents = std::vector<std::vector<std::byte>>;

/// Throws Error unless the folder has room for that much more.
void check_room(const LaunchOptions::Capture& options, std::int64_t bytes) {
  std::int64_t held = 0, files = 0;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(options.folder, ignored)) {
    if (entry.path().extension() != capture_extension || !entry.is_regular_file(ignored)) continue;
    held += std::int64_t(entry.file_size(ignored));
    ++files;
  }
  if (files >= most_captures)
    throw Error(fmt::format("{} has {} captures, which is the limit", options.folder, files));
  if (held + bytes <= *options.max_bytes) return;
  throw Error(
      fmt::format("its {} bytes and the {} that {} holds are above the limit of {}, which "
                  "HONE_CAPTURE_BYTES sets",
                  bytes, held, options.folder, *options.max_bytes));
}

Contents contents_of(const Stream& stream, std::span<const Slot> slots, RawArguments arguments) {
  Contents contents(slots.size());
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (!slots[i].is_read()) continue;
    contents[i].resize(slots[i].bytes());
    if (slots[i].role == Role::scalar) {
      std::memcpy(contents[i].data(), &arguments[i].address.offset, contents[i].size());
    } else {
      stream.device().context().download(stream.native(), contents[i].data(), arguments[i].address,
                                         slots[i].bytes());
    }
  }
  return contents;
}

/// A tile kernel is tuned on dense tensors, so those that lie otherwise are gathered.
Contents dense_contents(const Stream& stream, const tiling::TileModel& model,
                        const Settings& problem, std::span<const Slot> slots,
                        RawArguments arguments, std::span<const std::int64_t> symbols) {
  const Workload as_they_lie(
      new tiling::TileModel(model.definition, {symbols.begin(), symbols.end()}));
  Contents contents = contents_of(stream, argument_slots(as_they_lie, problem), arguments);
  const tiling::Symbols dense = model.symbols_of(problem);
  for (std::size_t t = 0; t < model.tensors.tensors.size(); ++t) {
    const tiling::TensorInfo& tensor = model.tensors.tensors[t];
    const Slot& slot = slots[tensor.slot];
    const std::size_t first = model.first_symbol(t), rank = tensor.axes.size();
    if (!slot.is_read() || slot.count == 0 ||
        std::ranges::equal(symbols.subspan(first, rank), std::span(dense).subspan(first, rank)))
      continue;
    const std::int64_t size = size_of(slot.type);
    std::vector<std::byte> gathered(slot.bytes());
    const auto gather = [&](const auto& self, std::size_t axis, std::int64_t to,
                            std::int64_t from) -> void {
      if (axis == rank)
        return void(std::memcpy(&gathered[to * size], &contents[tensor.slot][from * size], size));
      for (std::int64_t i = 0; i < symbols[tensor.axes[axis]]; ++i)
        self(self, axis + 1, to + i * dense[first + axis], from + i * symbols[first + axis]);
    };
    gather(gather, 0, 0, 0);
    contents[tensor.slot] = std::move(gathered);
  }
  return contents;
}

}  // namespace

void Capturer::consider(const Stream& stream, const Settings& problem, RawArguments arguments,
                        std::span<const std::int64_t> symbols) {
  const LaunchOptions::Capture& options = chooser_.options.capture;
  if (stream.device().context().capture(stream.native()) != 0 || launches_++ < *options.after ||
      !is_due_.exchange(false))
    return;
  const Workload& workload = chooser_.workload;
  const std::string path = options.folder + "/" + capture_name(workload.name(), problem);
  if (std::error_code ignored; std::filesystem::exists(path, ignored)) return;
  const std::vector<Slot> slots = argument_slots(workload, problem);
  std::int64_t bytes = 0;
  for (const Slot& slot : slots) bytes += slot.is_read() ? slot.bytes() : 0;
  // Ahead of the lock, since the stream may wait for another process that captures too.
  stream.synchronize();
  try {
    prepare_folder_of(path);
    // Other threads and processes must see this one's bytes.
    const FileLock turn(options.folder + "/captures");
    check_room(options, bytes);
    const auto* tiles = dynamic_cast<const tiling::TileModel*>(&workload.model());
    write_capture(path, workload.name(), problem, slots,
                  tiles != nullptr && !symbols.empty()
                      ? dense_contents(stream, *tiles, problem, slots, arguments, symbols)
                      : contents_of(stream, slots, arguments));
  } catch (const DeviceError&) {
    throw;
  } catch (const std::exception& error) {
    chooser_.warn_of_capture(
        fmt::format("{}: it is not captured: {}", describe(workload, problem), error.what()));
  }
}

}  // namespace hone::detail
