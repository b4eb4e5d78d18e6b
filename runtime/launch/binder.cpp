#include "hone/detail/binder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <unordered_map>

#include "runtime/devices/process_state.hpp"
#include "runtime/launch/binding.hpp"
#include "runtime/launch/online.hpp"
#include "runtime/launch/router.hpp"

namespace hone::detail {
namespace {

/// A binding, which is made once however many threads ask for it.
struct Pending {
  std::mutex mutex;
  std::shared_ptr<Binding> binding;
};

struct Cached {
  std::uint64_t hash;
  Device device;
  std::vector<std::uint64_t> words;
  /// Null until `pending` has one.
  std::shared_ptr<Binding> binding;
  std::shared_ptr<Pending> pending;
};

std::uint64_t hash_of(const ProblemKey& key) {
  std::uint64_t hash = 0;
  for (const std::uint64_t word : key.words) hash = hash * 1'000'003 + word;
  return hash;
}

std::shared_ptr<Binding> binding_of(std::shared_ptr<Chooser> chooser, Device device,
                                    Settings problem, const ProblemKey& key) {
  return key.settings == nullptr ? bind_tensors(std::move(chooser), device, std::move(problem),
                                                {key.words.begin(), key.words.end()})
                                 : make_binding(std::move(chooser), device, std::move(problem));
}

}  // namespace

struct Binder::State {
  std::mutex mutex;
  std::shared_ptr<Chooser> chooser;
  /// Null if every problem needs a binding.
  std::shared_ptr<Router> router;
  /// Null unless it is tuned online.
  std::shared_ptr<LaunchWatch> watch;
  /// Most recently used first.
  std::list<Cached> recent;
  std::unordered_multimap<std::uint64_t, std::list<Cached>::iterator> index;

  Cached* find(std::uint64_t hash, Device device, std::span<const std::uint64_t> words) {
    for (auto entry = index.find(hash); entry != index.end() && entry->first == hash; ++entry) {
      Cached& cached = *entry->second;
      if (cached.device != device || !std::ranges::equal(cached.words, words)) continue;
      recent.splice(recent.begin(), recent, entry->second);
      return &cached;
    }
    return nullptr;
  }

  /// Moves what is over capacity to `dropped`, so that it can be freed outside the lock.
  void trim(std::list<Cached>& dropped) {
    while (recent.size() > std::max<std::size_t>(chooser->options.capacity, 1)) {
      const auto oldest = std::prev(recent.end());
      auto entry = index.equal_range(oldest->hash).first;
      while (entry->second != oldest) ++entry;
      index.erase(entry);
      dropped.splice(dropped.end(), recent, oldest);
    }
  }

  std::shared_ptr<LaunchWatch> current_watch() {
    const std::scoped_lock lock(mutex);
    return watch;
  }

  std::shared_ptr<Chooser> current_chooser() {
    const std::scoped_lock lock(mutex);
    return chooser;
  }
};

std::uint64_t key_word(const std::string& text) { return std::hash<std::string>{}(text); }

Binder::Binder(Workload workload, LaunchOptions options)
    : workload_(std::move(workload)), state_(std::make_unique<State>()) {
  configure(std::move(options));
}

Binder::~Binder() {
  if (state_->watch) state_->watch->abandon();
}

void Binder::launch(const Stream& stream, const ProblemKey& key, RawArguments arguments) {
  const Device device = stream.device();
  refuse_if_inherited(device.context().info.backend);
  const std::uint64_t hash = hash_of(key);
  std::unique_lock lock(state_->mutex);
  if (const std::shared_ptr<LaunchWatch> watch = state_->watch) {
    lock.unlock();
    if (watch->launch(stream, key, hash, arguments)) return;
  }
  if (!lock) lock.lock();
  const Cached* cached = state_->find(hash, device, key.words);
  std::shared_ptr<Binding> binding = cached != nullptr ? cached->binding : nullptr;
  const std::shared_ptr<Router> router = binding ? nullptr : state_->router;
  lock.unlock();
  if (router && router->launch(stream, key, hash, arguments)) return;
  if (!binding) binding = cached_binding(device, key);
  binding->call(stream, arguments);
}

std::shared_ptr<Binding> Binder::bind(Device device, const ProblemKey& key) {
  refuse_if_inherited(device.context().info.backend);
  if (const auto watch = state_->current_watch()) {
    const Settings problem = problem_of(workload_, key, device.info());
    // The launcher has read the tuned configs before that one was saved.
    if (const auto choice = watch->choice(device, problem); choice && choice->match == Match::exact)
      return binding_of(std::make_shared<Chooser>(workload_, options()), device, problem, key);
  }
  return cached_binding(device, key);
}

std::shared_ptr<Binding> Binder::cached_binding(Device device, const ProblemKey& key) {
  // Ahead of the lock, which another thread may have held at the fork.
  refuse_if_inherited(device.context().info.backend);
  const std::uint64_t hash = hash_of(key);
  std::unique_lock lock(state_->mutex);
  Cached* cached = state_->find(hash, device, key.words);
  if (cached != nullptr && cached->binding) return cached->binding;

  std::list<Cached> dropped;
  if (cached == nullptr) {
    state_->recent.push_front(
        {hash, device, {key.words.begin(), key.words.end()}, nullptr, std::make_shared<Pending>()});
    state_->index.emplace(hash, state_->recent.begin());
    cached = &state_->recent.front();
    state_->trim(dropped);
  }
  const std::shared_ptr<Pending> pending = cached->pending;
  const std::shared_ptr<Chooser> chooser = state_->chooser;
  lock.unlock();
  if (!dropped.empty()) {
    chooser->note_eviction(fmt::format(
        "it keeps {}. Raise LaunchOptions::capacity{}", chooser->options.capacity,
        workload_.model().has_symbols ? "" : ", or give the workload's plan its sizes as symbols"));
  }
  dropped.clear();

  // Binding may compile, so launches of other problems go on meanwhile.
  const std::scoped_lock making(pending->mutex);
  if (!pending->binding)
    pending->binding = binding_of(chooser, device, problem_of(workload_, key, device.info()), key);
  lock.lock();
  cached = state_->find(hash, device, key.words);
  if (cached != nullptr && cached->pending == pending) cached->binding = pending->binding;
  return pending->binding;
}

std::shared_ptr<Binding> Binder::bind(Device device, const Settings& problem) {
  refuse_if_inherited(device.context().info.backend);
  return make_binding(state_->current_chooser(), device, problem);
}

Choice Binder::look_up(Device device, const Settings& problem) {
  const auto watch = state_->current_watch();
  if (auto choice = watch ? watch->choice(device, problem) : std::nullopt) return *choice;
  return state_->current_chooser()->find(device.context(), problem, {}).choice;
}

LaunchOptions Binder::options() const { return state_->current_chooser()->options; }

void Binder::configure(LaunchOptions options) {
  auto chooser = std::make_shared<Chooser>(workload_, std::move(options));
  const LaunchOptions& own = chooser->options;
  // Verifying, capturing and strict mode look at each problem by itself.
  const bool routes = workload_.model().has_symbols && !own.verify && own.capture.folder.empty() &&
                      (!own.strict || own.pinned) &&
                      workload_.model().fields.size() <= most_range_fields;
  auto router = routes ? std::make_shared<Router>(chooser) : nullptr;
  auto watch = own.online ? own.online->watch(chooser) : nullptr;
  std::list<Cached> dropped;
  std::unique_lock lock(state_->mutex);
  state_->watch.swap(watch);
  state_->router.swap(router);
  state_->chooser.swap(chooser);
  state_->recent.swap(dropped);
  state_->index.clear();
  lock.unlock();
  if (watch) watch->abandon();
}

void Binder::save_record() { state_->current_chooser()->save_record(); }

}  // namespace hone::detail
