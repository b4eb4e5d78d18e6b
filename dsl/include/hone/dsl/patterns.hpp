#pragma once

// Whole workloads, with their spaces, from a function of one element.

#include <limits>

#include "hone/dsl/groups.hpp"
#include "hone/dsl/workload.hpp"

namespace hone {

/// The problem of `map` and `reduce`: the number of elements.
struct Length {
  BOOST_HANA_DEFINE_STRUCT(Length, (std::int64_t, n));
};

/// A thread handles `chunk` vectors of `vector` elements, and has `unroll` of them in flight.
struct MapConfig {
  BOOST_HANA_DEFINE_STRUCT(MapConfig, (int, block), (int, vector), (int, chunk), (int, unroll),
                           (Cache, loads), (Cache, stores));
};

/// `blocks_per_unit` blocks on each compute unit take turns at the input.
struct ReduceConfig {
  BOOST_HANA_DEFINE_STRUCT(ReduceConfig, (int, block), (int, vector), (int, blocks_per_unit),
                           (int, unroll), (Cache, loads));
};

/// The hints that make a difference to loads on this device, for a space.
std::vector<Cache> load_hints(const DeviceInfo& device);
/// The hints that make a difference to stores on this device, for a space.
std::vector<Cache> store_hints(const DeviceInfo& device);

namespace detail {

void map_space(Space<MapConfig>& space, const DeviceInfo& device, int element_bytes);
void reduce_space(Space<ReduceConfig>& space, const DeviceInfo& device, int element_bytes);
/// `buffers` says which of the function's parameters are buffers and not scalars.
Arguments pattern_arguments(std::int64_t n, std::int64_t outputs,
                            std::initializer_list<bool> buffers);

/// How a parameter of the element function reaches the kernel.
template <class Parameter>
struct Feed;

template <class T>
struct Feed<Value<T>> {
  using Source = In<T>;
  static constexpr bool is_buffer = true;
  static constexpr int bytes = sizeof(T);
  static Values<T> load(const In<T>& source, const Index& index, int width, Cache cache) {
    return source.load(index, width, cache);
  }
};

template <class T>
struct Feed<Scalar<T>> {
  using Source = Scalar<T>;
  static constexpr bool is_buffer = false;
  static constexpr int bytes = 1;
  static std::vector<Scalar<T>> load(const Scalar<T>& source, const Index&, int width, Cache) {
    return std::vector<Scalar<T>>(width, source);
  }
};

/// A lambda that captures nothing becomes a pointer, which `is_plain` can tell from others.
template <class Signature, class Function>
std::function<Signature> plain_if_empty(Function function) {
  if constexpr (std::is_empty_v<Function> && std::default_initializable<Function>) {
    return []<class Result, class... Parameters>(Result (*)(Parameters...)) {
      return +[](Parameters... parameters) -> Result { return Function{}(parameters...); };
    }(static_cast<Signature*>(nullptr));
  } else {
    return function;
  }
}

/// A function that is made of plain ones.
template <class Signature>
struct MadeOfPlain : std::function<Signature> {};

template <class Signature>
bool is_plain(const std::function<Signature>& function) {
  return function.template target<Signature*>() != nullptr ||
         function.template target<MadeOfPlain<Signature>>() != nullptr;
}

/// The function of `count` vectors that are `stride` apart. All loads come first, so that they are
/// in flight together.
template <class Result, class... Parameters>
std::vector<std::vector<Result>> evaluate_vectors(
    const std::function<Result(Parameters...)>& function, const Index& first, int count, int stride,
    int width, Cache cache, const typename Feed<Parameters>::Source&... sources) {
  std::vector<std::tuple<std::vector<Parameters>...>> loaded;
  loaded.reserve(count);
  for (int i = 0; i < count; ++i) {
    loaded.emplace_back(Feed<Parameters>::load(sources, first + i * stride, width, cache)...);
  }
  std::vector<std::vector<Result>> results(count);
  for (int i = 0; i < count; ++i) {
    for (int lane = 0; lane < width; ++lane) {
      results[i].push_back(
          std::apply([&](const auto&... lanes) { return function(lanes[lane]...); }, loaded[i]));
    }
  }
  return results;
}

/// Lets `out` be any of the sources that has its type.
template <class T, class... Sources>
void offer_in_place(Plan& plan, const Out<T>& out, const Sources&... sources) {
  [[maybe_unused]] const auto offer = [&]<class Source>(const Source& source) {
    if constexpr (std::same_as<Source, In<T>>) plan.offer_in_place(out, source);
  };
  (offer(sources), ...);
}

/// `apply(first, count, width)` maps `count` vectors, which are a block's vectors apart.
void launch_map(Plan& plan, std::string_view name, Size length, const MapConfig& c,
                const std::function<void(const Index&, int, int)>& apply,
                Location where = Location::current());

/// What `Map` and `Reduce` share: a named function of one element.
template <class T, class... Parameters>
struct Elementwise {
  using Problem = Length;
  using ElementFunction = Value<T>(Parameters...);

  std::string name;
  std::function<ElementFunction> function;

  /// Whether one trace may serve every length. What a function captures may be gone by then.
  [[nodiscard]] bool traced_once() const { return is_plain(function); }
  /// A launcher compares this at each new length, since a function may read a global variable.
  void trace_functions(Out<T> out, const typename Feed<Parameters>::Source&... sources) const {
    out[0] = evaluate(global_id(), 1, 1, 1, Cache::normal, sources...)[0][0];
  }

  static constexpr int widest_element() {
    int bytes = sizeof(T);
    ((bytes = Feed<Parameters>::bytes > bytes ? Feed<Parameters>::bytes : bytes), ...);
    return bytes;
  }

  std::vector<Values<T>> evaluate(const Index& first, int count, int stride, int width, Cache cache,
                                  const typename Feed<Parameters>::Source&... sources) const {
    return evaluate_vectors(function, first, count, stride, width, cache, sources...);
  }
};

template <template <class...> class Pattern, class Result, class Function, class... Parameters>
Pattern<element_t<Result>, std::remove_cvref_t<Parameters>...> pattern_for(
    Result (Function::*)(Parameters...) const);

}  // namespace detail

/// `out[i] = function(x[i], y[i], ...)`. It is launched with `out` and then an argument for each
/// parameter: a buffer for a Value, a number for a Scalar. `out` may be one of the inputs.
template <class T, class... Parameters>
struct Map : detail::Elementwise<T, Parameters...> {
  using Config = MapConfig;

  static Arguments arguments(const Length& p) {
    return detail::pattern_arguments(p.n, p.n, {detail::Feed<Parameters>::is_buffer...});
  }

  static void space(Space<Config>& space, const Length&, const DeviceInfo& device) {
    detail::map_space(space, device, Map::widest_element());
  }

  void plan(Plan& plan, const Length& p, const Config& c, Out<T> out,
            typename detail::Feed<Parameters>::Source... sources) const {
    plan_with_symbols(plan, detail::Symbolic(p), c, out, sources...);
  }
  using Twin = detail::TwinOf<&Map::plan, Length>;

  void plan_with_symbols(Plan& plan, const detail::Symbolic<Length>& p, const Config& c, Out<T> out,
                         typename detail::Feed<Parameters>::Source... sources) const {
    detail::offer_in_place(plan, out, sources...);
    const int row = c.block * c.vector;
    detail::launch_map(
        plan, this->name, p[&Length::n], c, [&](const Index& first, int count, int width) {
          const auto results = this->evaluate(first, count, row, width, c.loads, sources...);
          for (int i = 0; i < count; ++i) out.store(first + i * row, results[i], c.stores);
        });
  }
};

/// `out[0] = combine` of all `function(x[i], y[i], ...)`, in an order that depends on the config
/// alone. It is launched as a Map is, and takes a second kernel only on a device with no fence.
template <class T, class... Parameters>
struct Reduce : detail::Elementwise<T, Parameters...> {
  using Config = ReduceConfig;

  T identity{};
  std::function<Value<T>(Value<T>, Value<T>)> combine =
      +[](Value<T> a, Value<T> b) -> Value<T> { return a + b; };

  [[nodiscard]] bool traced_once() const {
    return detail::is_plain(this->function) && detail::is_plain(combine);
  }
  void trace_functions(Out<T> out,
                       const typename detail::Feed<Parameters>::Source&... sources) const {
    const Value<T> result = this->evaluate(global_id(), 1, 1, 1, Cache::normal, sources...)[0][0];
    out[0] = combine(result, result);
  }

  static Arguments arguments(const Length& p) {
    return detail::pattern_arguments(p.n, 1, {detail::Feed<Parameters>::is_buffer...});
  }

  static void space(Space<Config>& space, const Length&, const DeviceInfo& device) {
    detail::reduce_space(space, device, Reduce::widest_element());
  }

  void plan(Plan& plan, const Length& p, const Config& c, Out<T> out,
            typename detail::Feed<Parameters>::Source... sources) const {
    plan_with_symbols(plan, detail::Symbolic(p), c, out, sources...);
  }
  using Twin = detail::TwinOf<&Reduce::plan, Length>;

  void plan_with_symbols(Plan& plan, const detail::Symbolic<Length>& p, const Config& c, Out<T> out,
                         typename detail::Feed<Parameters>::Source... sources) const {
    const detail::Size length = p[&Length::n];
    const int row = c.block * c.vector;
    const int tile = row * c.unroll;
    const std::int64_t most = c.blocks_per_unit * plan.device().compute_units;
    const detail::Size blocks = min(length / tile + 1, detail::Size(most));
    const InOut<T> partials = plan.scratch<T>("partials", blocks);
    const bool has_fence = plan.device().features().device_fence;
    const InOut<std::uint32_t> arrived = plan.counters("arrived", has_fence ? 1 : 0);
    const auto add_partials = [&](Var<T>& total, const Index& count) {
      for (const Index i : range(thread_id(), count, c.block)) {
        total = combine(total, partials.load(i, 1, Cache::l2).front());
      }
      const Value<T> result = group_reduce(total, c.block, combine);
      when(thread_id() == 0, [&] { out[0] = result; });
    };

    plan.launch(this->name, detail::SizeGrid{blocks}, Block{c.block}, [&] {
      const Index n = argument("n", length);
      const Index whole = let("whole", n / tile * tile);
      Var<T> total("total", identity);
      const auto add = [&](const Index& first, int count, int width) {
        Values<T> terms;
        for (const auto& lanes : this->evaluate(first, count, row, width, c.loads, sources...)) {
          for (const Value<T>& lane : lanes) terms.push_back(lane);
        }
        // Pairwise: the terms are a power of two, and a tree rounds less than a chain.
        for (std::size_t pairs = terms.size() / 2; pairs > 0; pairs /= 2) {
          for (std::size_t i = 0; i < pairs; ++i) terms[i] = combine(terms[i], terms[i + pairs]);
        }
        total = combine(total, terms.front());
      };
      for (const Index i : range(block_id() * tile, whole, block_count() * tile, Unroll{1})) {
        add(i + thread_id() * c.vector, c.unroll, c.vector);
      }
      for (const Index i : range(whole + global_id(), n, block_count() * c.block, Unroll{1})) {
        add(i, 1, 1);
      }
      const Value<T> block_total = group_reduce(total, c.block, combine);
      when(thread_id() == 0, [&] { partials[block_id()] = block_total; });
      if (!has_fence) return;

      const Value<bool> last = let("last", last_block(arrived[0], block_count()));
      when(last, [&] {
        total = identity;
        add_partials(total, block_count());
      });
    });
    if (has_fence) return;

    plan.launch(this->name + "_partials", Grid{1}, Block{c.block}, [&] {
      Var<T> total("total", identity);
      add_partials(total, argument("blocks", blocks));
    });
  }
};

/// A Map of a lambda whose parameters are Values and Scalars.
template <class Function>
auto map(std::string name, Function function) {
  using Pattern = decltype(detail::pattern_for<Map>(&Function::operator()));
  return Pattern{{std::move(name),
                  detail::plain_if_empty<typename Pattern::ElementFunction>(std::move(function))}};
}

/// A Reduce that sums a lambda whose parameters are Values and Scalars.
template <class Function>
auto reduce(std::string name, Function function) {
  using Pattern = decltype(detail::pattern_for<Reduce>(&Function::operator()));
  return Pattern{{std::move(name),
                  detail::plain_if_empty<typename Pattern::ElementFunction>(std::move(function))}};
}

/// A Reduce with an associative and commutative `combine` of two Values, and its identity.
template <class Function, class T, class Combine>
auto reduce(std::string name, Function function, T identity, Combine combine) {
  using Pattern = decltype(detail::pattern_for<Reduce>(&Function::operator()));
  using Element = Value<decltype(Pattern::identity)>;
  return Pattern{{std::move(name),
                  detail::plain_if_empty<typename Pattern::ElementFunction>(std::move(function))},
                 identity,
                 detail::plain_if_empty<Element(Element, Element)>(std::move(combine))};
}

}  // namespace hone
