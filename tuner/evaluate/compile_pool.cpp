#include "tuner/evaluate/compile_pool.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "dsl/hardware/backends.hpp"
#include "runtime/devices/platform.hpp"
#include "support/hash.hpp"
#include "support/members.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t remembered_bytes = 128 << 20;

std::vector<std::string> worker_arguments(const DeviceInfo& device, const std::string& id) {
  const BackendTraits& traits = traits_of(device.backend);
  if (!traits.compiles_for_architecture) return {"compile", id};
  return {fmt::format("compile-{}", traits.name), std::to_string(device.architecture)};
}

/// Hand-written source is always compiled as in production.
std::string key_of(const KernelSource& source, bool as_production) {
  return source.fingerprint() + (as_production && !source.hand_written ? "p" : "");
}

/// Whether they differ in their names and texts alone.
bool can_share_a_program(const KernelSource& a, const KernelSource& b) {
  const auto rest = [](const KernelSource& source) {
    return std::apply([](const auto& /*name*/, const auto& /*text*/,
                         const auto&... others) { return std::tie(others...); },
                      members_of(source));
  };
  return rest(a) == rest(b);
}

/// Each kernel gets a namespace for its helpers, and a symbol of its own.
KernelSource merge(const std::vector<std::shared_ptr<Compilation>>& batch) {
  if (batch.size() == 1) {
    batch[0]->symbol = batch[0]->source.name;
    return batch[0]->source;
  }
  KernelSource merged = batch[0]->source;
  merged.name = "batch";
  merged.text.clear();
  for (std::size_t i = 0; i < batch.size(); ++i) {
    const KernelSource& source = batch[i]->source;
    batch[i]->symbol = fmt::format("{}_{}", source.name, i);
    merged.text += fmt::format("#define {0} {1}\nnamespace hone_{2} {{\n{3}}}\n#undef {0}\n",
                               source.name, batch[i]->symbol, i, source.text);
  }
  return merged;
}

}  // namespace

CompilePool::CompilePool(const Target& target, const std::string& device_id, int jobs)
    : arguments_(worker_arguments(target.device, device_id)),
      largest_batch_(traits_of(target.device.backend).kernels_per_program),
      cache_(target),
      workers_(jobs) {
  platform_of(target.device.backend).note_toolchain(target.device.architecture);
}

std::shared_ptr<const Compilation> CompilePool::request(const KernelSource& source,
                                                        bool as_production) {
  auto& entry = known_[key_of(source, as_production)];
  if (entry && as_production && !std::exchange(entry->as_production, true) && entry->image)
    cache_.store(source, *entry->image);
  if (entry) return entry;
  auto compilation = entry = std::make_shared<Compilation>(
      Compilation{source, as_production, as_production || source.hand_written});
  if (std::string image = as_production ? cache_.find(source) : ""; !image.empty()) {
    compilation->symbol = source.name;
    finish({compilation}, reply_of(Status::ok, std::move(image)));
  } else {
    queue_.push_back(compilation);
  }
  return compilation;
}

CompilePool::Batch CompilePool::next_batch() {
  // No larger than leaves work for every worker.
  std::size_t load = queue_.size();
  for (const Worker& worker : workers_) load += worker.batch.size();
  const auto size = std::min<std::size_t>(ceil_div(std::int64_t(load), jobs()), largest_batch_);
  Batch batch;
  do {
    batch.push_back(std::move(queue_.front()));
    queue_.pop_front();
  } while (batch.size() < size && !queue_.empty() && !batch[0]->alone && !queue_.front()->alone &&
           can_share_a_program(queue_.front()->source, batch[0]->source));
  return batch;
}

void CompilePool::dispatch(double timeout_seconds) {
  for (Worker& worker : workers_) {
    if (queue_.empty()) return;
    if (!worker.process || !worker.process->alive()) {
      worker.process = std::make_unique<WorkerProcess>(arguments_);
    }
    if (worker.process->busy()) continue;
    worker.batch = next_batch();
    Request request{Task::compile, merge(worker.batch)};
    request.rules.compile_timeout_seconds = timeout_seconds;
    worker.process->send(request, timeout_seconds);
  }
}

void CompilePool::collect() {
  for (Worker& worker : workers_) {
    auto reply = worker.process ? worker.process->collect() : std::nullopt;
    if (!reply) continue;
    const Batch batch = std::exchange(worker.batch, {});
    if (reply->status == Status::ok && batch[0]->as_production)
      cache_.store(batch[0]->source, reply->text);
    const bool deserves_repeat =
        worker.process->was_killed() && !std::exchange(batch[0]->repeated, true);
    if (reply->status == Status::ok || (batch.size() == 1 && !deserves_repeat)) {
      finish(batch, std::move(*reply));
      continue;
    }
    for (const auto& compilation : batch) {
      compilation->alone = true;
      queue_.push_front(compilation);
    }
  }
}

void CompilePool::finish(const Batch& batch, Reply reply) {
  const auto text = std::make_shared<const std::string>(std::move(reply.text));
  const std::string id = hash(*text);
  for (const auto& compilation : batch) {
    compilation->done = true;
    compilation->seconds = reply.effort.compile_seconds / static_cast<double>(batch.size());
    if (reply.status == Status::ok) {
      compilation->image = text;
      compilation->image_id = id;
    } else {
      const bool timed_out = reply.status == Status::timeout;
      compilation->status = timed_out ? Status::timeout : Status::compile;
      compilation->log = *text;
    }
    std::string key = key_of(compilation->source, compilation->as_production);
    compilation->source = {};
    if (reply.status == Status::timeout) {
      known_.erase(key);
      continue;
    }
    finished_bytes_ += finished_.emplace_back(std::move(key), text->size() / batch.size()).second;
  }
  for (; finished_bytes_ > remembered_bytes; finished_.pop_front()) {
    known_.erase(finished_.front().first);
    finished_bytes_ -= finished_.front().second;
  }
}

void CompilePool::cancel() {
  queue_.clear();
  for (Worker& worker : workers_) {
    if (!worker.batch.empty()) worker = {};
  }
  std::erase_if(known_, [](const auto& entry) { return !entry.second->done; });
}

bool CompilePool::busy() const { return std::ranges::any_of(processes(), &WorkerProcess::busy); }

std::vector<const WorkerProcess*> CompilePool::processes() const {
  std::vector<const WorkerProcess*> result;
  for (const Worker& worker : workers_) {
    if (worker.process) result.push_back(worker.process.get());
  }
  return result;
}

}  // namespace hone::detail
