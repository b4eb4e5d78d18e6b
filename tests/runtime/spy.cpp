#include "tests/runtime/spy.hpp"

#include <cstdlib>
#include <list>

#include "tests/support/fixtures.hpp"

namespace hone::test {
namespace {

using detail::Address;

thread_local std::int64_t new_calls = 0;

struct SpiedFunction : detail::Function {
  SpiedFunction(Spy& owner, std::shared_ptr<Function> wrapped)
      : spy(owner), real(std::move(wrapped)) {}
  void launch(void* queue, const std::array<std::int64_t, 3>& grid,
              std::span<const detail::LaunchArgument> arguments, std::uint64_t* values,
              detail::Stopwatch* stopwatch) override {
    ++spy.launches;
    if (!spy.mute_launches) real->launch(queue, grid, arguments, values, stopwatch);
  }
  Spy& spy;
  std::shared_ptr<Function> real;
};

struct SpiedModule : detail::Module {
  SpiedModule(Spy& owner, std::shared_ptr<Module> wrapped) : spy(owner), real(std::move(wrapped)) {}
  std::shared_ptr<detail::Function> function(const std::string& symbol,
                                             const detail::Kernel& kernel) override {
    return std::make_shared<SpiedFunction>(spy, real->function(symbol, kernel));
  }
  Spy& spy;
  std::shared_ptr<Module> real;
};

struct ForwardingSpy : Spy {
  Context& real = device().context();

  ForwardingSpy() {
    id = real.id;
    info = real.info;
    driver = real.driver;
  }
  std::string toolchain() override { return real.toolchain(); }
  std::string compile(const detail::KernelSource& source) override {
    return ++compiles, real.compile(source);
  }
  std::shared_ptr<detail::Module> load(std::string_view image) override {
    return ++loads, std::make_shared<SpiedModule>(*this, real.load(image));
  }
  std::shared_ptr<void> allocate(std::int64_t bytes) override {
    ++allocations;
    ++live_allocations;
    const auto memory = real.allocate(bytes);
    if (on_allocate) on_allocate(memory.get(), bytes);
    return {memory.get(), [this, memory](void*) { --live_allocations; }};
  }
  std::shared_ptr<void> create_stream() override { return real.create_stream(); }
  std::unique_ptr<detail::Stopwatch> create_stopwatch() override { return real.create_stopwatch(); }
  std::function<void()> mark(void* stream) override { return real.mark(stream); }
  void synchronize(void* queue) override { ++waits, real.synchronize(queue); }
  std::uint64_t capture(void*) override { return pretended_capture; }
  const void* stream_identity(void* queue) override { return real.stream_identity(queue); }
  void upload(void* queue, Address to, const void* from, std::int64_t bytes) override {
    ++waits, real.upload(queue, to, from, bytes);
  }
  void download(void* queue, void* to, Address from, std::int64_t bytes) override {
    ++waits, real.download(queue, to, from, bytes);
  }
  void copy(void* queue, Address to, Address from, std::int64_t bytes) override {
    real.copy(queue, to, from, bytes);
  }
  void fill(void* queue, Address to, std::uint8_t value, std::int64_t bytes) override {
    real.fill(queue, to, value, bytes);
  }
};

}  // namespace

Spy& Spy::fresh() {
  static auto& spies = *new std::list<ForwardingSpy>;
  return spies.emplace_back();
}

std::int64_t heap_allocations() { return new_calls; }

}  // namespace hone::test

void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept {
  ++hone::test::new_calls;
  return std::malloc(bytes);
}
void* operator new(std::size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
