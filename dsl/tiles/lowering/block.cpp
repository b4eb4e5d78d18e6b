// Walks a launch's statements for the threads of a block.

#include "dsl/tiles/lowering/block.hpp"

#include <algorithm>

#include "dsl/ir/fragments.hpp"
#include "dsl/tiles/lowering/products.hpp"
#include "dsl/tiles/lowering/reductions.hpp"
#include "dsl/tiles/lowering/staged_stores.hpp"
#include "dsl/trace/trace.hpp"
#include "hone/dsl/threads.hpp"

namespace hone::tiling {
namespace {

/// This many vectors are computed before the first is stored, so that their loads overlap.
constexpr std::size_t stored_together = 16;

class BlockKernel {
 public:
  BlockKernel(const Arrangement& arrangement, const TileGrid& grid)
      : arrangement_(arrangement),
        geometry_(arrangement.geometry),
        analysis_(arrangement.analysis),
        program_(arrangement.program),
        grid_(grid),
        exchange_(geometry_),
        evaluator_(arrangement, exchange_),
        products_(evaluator_),
        staged_stores_(arrangement) {}

  void record() {
    const Body& body = program_[analysis_.launch.node].body;
    const int threads = geometry_.schedule.threads;
    const auto work = [&] {
      if (geometry_.claimed_registers > 0) hardware::claim_registers(geometry_.claimed_registers);
      products_.begin_role();
      products_.turns().begin();
      grid_.for_tiles(evaluator_, [&] {
        walk(body);
        store_streamed();
      });
      products_.turns().finish();
      staged_stores_.finish();
    };
    if (geometry_.producer_threads == 0) return work();

    const bool has_cluster = geometry_.schedule.cluster > 1;
    branch_on(thread_id() == threads, [&] {
      products_.prefetch();
      staged_stores_.prefetch();
    });
    has_cluster ? hardware::cluster_barrier() : barrier();
    const auto produce = [&] {
      if (geometry_.producer_registers > 0)
        hardware::release_registers(geometry_.producer_registers);
      in_one_thread(thread_id() < threads + detail::warp_threads, [&] {
        products_.begin_role();
        grid_.for_tiles(evaluator_, [&] { products_.produce(body); });
      });
    };
    branch_on(products_.group() == threads / detail::warpgroup_threads, produce, work);
    if (has_cluster) hardware::cluster_barrier();
  }

 private:
  /// Each element is a Var, unless products add to them.
  struct Variable {
    Operands scalars;
    detail::MemoryHandle array;

    [[nodiscard]] Operand get(std::size_t i) const {
      if (!scalars.empty()) return detail::read_variable(scalars[i]);
      return detail::record_load(array, Index(i).operand(), 1, Cache::normal, nullptr).front();
    }
    void set(const Operands& values) const {
      for (std::size_t i = 0; i < values.size(); ++i) {
        scalars.empty()
            ? detail::record_store(array, Index(i).operand(), {&values[i], 1}, Cache::normal)
            : detail::assign_variable(scalars[i], values[i]);
      }
    }
    [[nodiscard]] Operands all(std::size_t count) const {
      Operands values;
      for (std::size_t i = 0; i < count; ++i) values.push_back(get(i));
      return values;
    }
  };

  static Variable scalars_of(std::string_view name, const Operands& initial) {
    Variable variable;
    for (const Operand& value : initial)
      variable.scalars.push_back(detail::declare_variable(name, value));
    return variable;
  }

  static Variable array_of(std::string_view name, Type type, const Layout& layout) {
    return {{}, detail::declare_array(detail::Storage::thread, name, type, layout.slots(), {}, {})};
  }

  [[nodiscard]] const Layout& layout_of(Id id) const {
    return arrangement_.home(analysis_.working_spans(id));
  }

  [[nodiscard]] bool is_streamed(Id id) const {
    return geometry_.streamed >= 0 && has(analysis_.spans(id), geometry_.streamed);
  }

  void walk(const Body& body) {
    const auto again = [&](const Body& inner) { walk(inner); };
    std::vector<Id> reduced;
    for (const Id id : body) {
      const Node& node = program_[id];
      attribute_to(node.where);
      switch (node.op) {
        case Op::declare: declare(id); break;
        case Op::read: products_.reads_lagging(id) ? late_reads_.push_back(id) : read(id); break;
        case Op::assign: assign(id); break;
        case Op::element:
          if (analysis_.is_anchor(id) && !is_streamed(id))
            evaluator_.hold(id, prepared(id),
                            evaluator_.all(id, layout_of(id), analysis_.spans(id)));
          break;
        case Op::set_element:
          if (!is_streamed(id)) store(id);
          break;
        case Op::reduce:
        case Op::dot:
          if (const Product* product = analysis_.product(id)) {
            multiply(*product);
          } else if (std::ranges::count(reduced, id) == 0) {
            const std::vector<Id> together = analysis_.reductions_with(id);
            reduce(evaluator_, together);
            reduced.insert(reduced.end(), together.begin(), together.end());
          }
          break;
        case Op::branch:
          if (analysis_.spans(id) == 0) {
            walk_branch(evaluator_, id, again);
          } else {
            walk(node.body);
            walk(node.otherwise);
          }
          break;
        case Op::counted_loop:
          products_.around_loop(id, [&] { walk_counted_loop(evaluator_, id, again); });
          break;
        case Op::each_step:
          products_.around_loop(id, [&] { products_.walk(id, [&] { walk(node.body); }); });
          break;
        default: break;
      }
    }
  }

  const Layout& prepared(Id id) {
    evaluator_.prepare(analysis_.inputs_of(id), layout_of(id));
    return layout_of(id);
  }

  void declare(Id id) {
    const Node& node = program_[id];
    const Operands initial = evaluator_.all(node.operands[0], prepared(id), analysis_.spans(id));
    const bool is_sums = products_.add_to(id);
    const Variable& variable = variables_[id] =
        is_sums ? array_of("sums", node.type, layout_of(id)) : scalars_of(node.name, initial);
    if (is_sums && !products_.overwrite(id)) variable.set(initial);
  }

  void read(Id id) {
    evaluator_.hold(id, layout_of(id),
                    variables_.at(program_[id].operands[0])
                        .all(layout_of(id).slots_of(analysis_.spans(id)).size()));
  }

  void assign(Id id) {
    const Node& node = program_[id];
    const Variable& variable = variables_.at(node.operands[0]);
    const SpanSet set = analysis_.working_spans(id);
    if (const auto product = std::ranges::find(analysis_.products, id, &Product::added_by);
        product != analysis_.products.end()) {
      if (&*product == geometry_.lagging) products_.catch_up();
      for (const Id late : std::exchange(late_reads_, {})) read(late);
      if (!product->only_accumulates) {
        evaluator_.prepare({product->addend}, layout_of(id));
        variable.set(evaluator_.all(product->addend, layout_of(id), set));
      }
      return products_.run(*product, variable.array, true);
    }
    const Layout& layout = prepared(id);
    const auto predicates = analysis_.predicates_of(id);
    Operands values;
    for (const int slot : layout.slots_of(set)) {
      const Operand given = evaluator_.value(node.operands[1], {&layout, slot});
      values.push_back(predicates.empty() ? given
                                          : choose(evaluator_.meets(predicates, {&layout, slot}),
                                                   given, variable.get(values.size())));
    }
    variable.set(values);
  }

  void multiply(const Product& product) {
    if (product.added_by >= 0) return;
    const Layout& layout = layout_of(product.node);
    const Type type = program_[product.node].type;
    const Variable sums = array_of("product", type, layout);
    const bool overwrites = geometry_.schedule.instruction == Instruction::wgmma;
    if (!overwrites) sums.set(Operands(layout.slots(), constant(type, 0)));
    products_.run(product, sums.array, !overwrites);
    evaluator_.hold(product.node, layout, sums.all(layout.slots()));
  }

  /// Whether another thread may be at an earlier access to the same elements.
  [[nodiscard]] bool must_wait(Id store) const {
    const auto conflicts = [&](Id other) {
      if (!analysis_.is_same_memory(program_[other].region, program_[store].region) ||
          !analysis_.precedes(other, store))
        return false;
      const bool loads = program_[other].op == Op::element;
      if (loads && !analysis_.is_anchor(other)) return false;
      return &layout_of(other) != &layout_of(store) ||
             (loads && layout_of(other).has_copies(analysis_.spans(other))) ||
             staged_stores_.takes(store) ||
             !std::ranges::equal(analysis_.subscripts(other), analysis_.subscripts(store), {},
                                 &Subscript::node, &Subscript::node);
    };
    return std::ranges::any_of(analysis_.loads, conflicts) ||
           std::ranges::any_of(analysis_.stores, conflicts);
  }

  [[nodiscard]] bool is_stored_by_each_part(Id store) const {
    const int part = program_.spans[geometry_.cut].shared_out_by;
    return part >= 0 && has(analysis_.depends(store), part);
  }

  void store(Id id) {
    const Layout& layout = prepared(id);
    if (must_wait(id)) exchange_.meet();
    if (staged_stores_.takes(id)) return staged_stores_.store(evaluator_, id);
    const bool is_in_every_part = geometry_.cut >= 0 && !has(analysis_.spans(id), geometry_.cut);
    if (!layout.has_copies(analysis_.spans(id)) && !is_in_every_part)
      return store_own(id, stored_together, nullptr);
    const Condition is_first_part = is_in_every_part && !is_stored_by_each_part(id)
                                        ? part_of_cut(evaluator_).first == 0
                                        : Condition(true);
    branch_on(both(layout.is_first_holder(analysis_.spans(id)), is_first_part), [&] {
      const Evaluator::Scope scope(evaluator_);
      store_own(id, stored_together, nullptr);
    });
  }

  /// With `later`, the stores themselves are left for the caller.
  void store_own(Id id, std::size_t batch, std::vector<std::function<void()>>* later) {
    const Layout& layout = layout_of(id);
    const SpanSet set = analysis_.spans(id);
    const auto predicates = analysis_.predicates_of(id);
    std::vector<std::function<void()>> own;
    auto& stores = later != nullptr ? *later : own;
    const auto runs =
        runs_of(layout, set, arrangement_.unit_span(id), arrangement_.width(id, layout));
    for (const auto& run : runs) {
      const Evaluator::Element element = evaluator_.locate(id, run.front());
      Condition writes = both(element.exists, evaluator_.meets(predicates, run.front()));
      if (later != nullptr) writes = both(writes, layout.is_first_holder(set));
      for (const int span : members(set)) {
        const auto is_its = [&](const Subscript& subscript) {
          return subscript.is_plain && subscript.span == span;
        };
        if (program_.spans[span].loop >= 0 ||
            std::ranges::none_of(analysis_.subscripts(id), is_its))
          writes = both(writes, evaluator_.takes_part(span, run.front()));
      }
      stores.emplace_back(
          [condition = writes.operand(),
           write = vector_store(evaluator_, program_[id].operands[0], run,
                                arrangement_.tensor_of(id).memory, element.offset)] {
            branch_on(Condition(condition), write);
          });
      if (own.size() < batch && &run != &runs.back()) continue;
      for (const auto& write : std::exchange(own, {})) write();
    }
  }

  /// All of a piece is computed before any of it is stored, since the loads were put off until now.
  void store_streamed() {
    std::vector<Id> stores = analysis_.stores;
    std::erase_if(stores, [&](Id id) { return !is_streamed(id); });
    if (stores.empty()) return;
    for (const Id id : stores) prepared(id);
    const bool updates = std::ranges::any_of(
        analysis_.loads, [&](Id id) { return analysis_.is_written(program_[id].region); });
    walk_pieces(evaluator_, [&] {
      std::vector<std::function<void()>> writes;
      for (const Id id : stores) store_own(id, SIZE_MAX, &writes);
      if (updates) exchange_.meet();
      for (const auto& write : writes) write();
    });
  }

  const Arrangement& arrangement_;
  const Geometry& geometry_;
  const Analysis& analysis_;
  const Program& program_;
  const TileGrid& grid_;
  Exchange exchange_;
  Evaluator evaluator_;
  Products products_;
  StagedStores staged_stores_;
  std::map<Id, Variable> variables_;
  /// Of the variable of the product that lags. They wait for its assignment.
  std::vector<Id> late_reads_;
};

}  // namespace

void launch_blocks(const Arrangement& arrangement, std::string_view name,
                   detail::Succession succession) {
  const Geometry& geometry = arrangement.geometry;
  const Location where = arrangement.program[arrangement.analysis.launch.node].where;
  const TileGrid grid(arrangement);
  const auto kernel = [&] {
    attribute_to(where);
    // The devices that have clusters are those that can start a launch early.
    if (geometry.device.features().clusters)
      detail::Trace::current(where).ir.succession = succession;
    BlockKernel(arrangement, grid).record();
  };
  arrangement.surroundings.plan.launch(
      name, detail::SizeGrid{grid.blocks()},
      Block{geometry.schedule.threads + geometry.producer_threads}, kernel,
      {.min_blocks = geometry.min_blocks(), .cluster = geometry.schedule.cluster}, where);
}

}  // namespace hone::tiling
