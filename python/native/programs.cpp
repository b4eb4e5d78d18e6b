// The built-in workloads that need work on the host around their launches.

#include <nanobind/ndarray.h>

#include "hone/workloads.hpp"
#include "python/native/arguments.hpp"
#include "python/native/options.hpp"
#include "python/native/parts.hpp"
#include "python/native/values.hpp"

namespace hone::python {
namespace {

template <class T>
using HostArray = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;

template <class T>
std::vector<T> elements_of(const HostArray<T>& array) {
  return {array.data(), array.data() + array.size()};
}

template <class T>
nb::bytes bytes_of(const std::vector<T>& elements) {
  return nb::bytes(elements.data(), elements.size() * sizeof(T));
}

template <class T>
nb::tuple fibres_of(const std::vector<std::int32_t>& sizes, const HostArray<std::int32_t>& indices,
                    const HostArray<T>& values, int mode, int rank) {
  const Fibres<T> fibres = Interruptible().run([&] {
    return sort_into_fibres<T>({sizes, elements_of(indices), elements_of(values)}, mode);
  });
  const Settings problem = detail::to_settings(ttm_problem(fibres, rank));
  return nb::make_tuple(to_dict(problem), bytes_of(fibres.coordinates), bytes_of(fibres.starts),
                        bytes_of(fibres.indices), bytes_of(fibres.values));
}

nb::object shortest_tour(const HostArray<std::int64_t>& weights, const std::string& device) {
  const TspGraph graph{static_cast<int>(weights.shape(0)), elements_of(weights)};
  Interruptible interruptible;
  const std::optional<Tour> tour = interruptible.run([&]() -> std::optional<Tour> {
    const TourSearch search(Stream(Device(device)), graph, {.warn = keep_warning});
    if (search.chunks() == 1) return search.shortest(0);
    std::optional<std::int64_t> least;
    std::int64_t best = 0;
    for (std::int64_t chunk = 0; chunk < search.chunks(); ++chunk) {
      if (interruptible.should_stop()) return std::nullopt;
      if (const auto cost = search.least_cost(chunk); cost && (!least || cost < least))
        std::tie(least, best) = std::pair(cost, chunk);
    }
    return least ? search.shortest(best) : std::nullopt;
  });
  if (!tour) return nb::none();
  return nb::make_tuple(tour->cost, tour->cities);
}

nb::tuple test_mersenne(std::int64_t exponent, std::optional<std::int64_t> iterations,
                        const std::string& checkpoint, const std::string& device) {
  Interruptible interruptible;
  const PrpOptions options{
      .iterations = iterations,
      .checkpoint = checkpoint,
      .progress = [&](const PrpProgress&) { return !interruptible.should_stop(); },
      .launch = {.warn = keep_warning}};
  const PrpResult result =
      interruptible.run([&] { return prp(Stream(Device(device)), exponent, options); });
  return nb::make_tuple(result.probable_prime, result.iteration, result.res64);
}

}  // namespace

void add_programs(nb::module_& module) {
  module.def("fibres_f32", &fibres_of<float>);
  module.def("fibres_f64", &fibres_of<double>);
  module.def("tsp", &shortest_tour);
  module.def("prp", &test_mersenne, nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
}

}  // namespace hone::python
