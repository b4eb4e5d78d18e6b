#include "dsl/tiles/lowering/products.hpp"

#include <algorithm>

#include "dsl/ir/fragments.hpp"
#include "dsl/tiles/lowering/multiply.hpp"
#include "hone/dsl/threads.hpp"
#include "hone/hardware/matrices.hpp"

namespace hone::tiling {

Products::Products(Evaluator& evaluator)
    : evaluator_(evaluator),
      geometry_(evaluator.arrangement.geometry),
      analysis_(evaluator.analysis) {
  // A shuffle shows the compiler that a warp has one value, so that what follows from it, a role's
  // whole branch included, can use uniform registers.
  if (geometry_.schedule.instruction == Instruction::wgmma) {
    group_ = detail::record_shuffle(detail::Shuffle::index,
                                    (thread_id() / detail::warpgroup_threads).operand(),
                                    Index(0).operand(), detail::warp_threads);
  }
  if (geometry_.lagging != nullptr) always_open_.emplace("open", 1, 1);
  for (const Multiplication& own : geometry_.multiplications) {
    std::map<Id, std::vector<OperandBuffer*>> by_site;
    for (int side = 0; side < 2; ++side) {
      OperandBuffer& added = buffers_.emplace_back(evaluator.arrangement, own, side);
      if (added.feed == Feed::boxes) by_site[added.factor.site].push_back(&added);
    }
    for (auto& site : by_site)
      channels_.emplace_back(evaluator.arrangement, std::move(site.second));
  }
}

OperandBuffer& Products::buffer(const Multiplication& own, int side) {
  return buffers_[2 * (&own - geometry_.multiplications.data()) + side];
}

void Products::prefetch() const {
  for (const Channel& channel : channels_) channel.prefetch();
}

void Products::begin_role() {
  for (Channel& channel : channels_) channel.begin_role();
}

void Products::produce(const Body& body) {
  const auto again = [&](const Body& inner) { produce(inner); };
  for (const Id id : body) {
    const Node& node = analysis_.program[id];
    bool holds_a_site = false;
    for (Channel& channel : channels_) {
      // A product that is added to a variable runs at that assignment.
      const Product* product = analysis_.product(channel.site());
      if ((product != nullptr && product->added_by >= 0 ? product->added_by : channel.site()) ==
          id) {
        attribute_to(node.where);
        channel.produce(evaluator_);
      }
      holds_a_site |= analysis_.is_inside(channel.site(), id);
    }
    if (!holds_a_site) continue;
    if (node.op == Op::branch) walk_branch(evaluator_, id, again);
    if (node.op == Op::counted_loop) walk_counted_loop(evaluator_, id, again);
    if (node.op == Op::each_step)
      walk_steps(evaluator_, node.detail, stretch_of(evaluator_, id), [&] { produce(node.body); });
  }
}

bool Products::add_to(Id variable) const {
  return std::ranges::any_of(analysis_.products, [&](const Product& own) {
    return own.added_by >= 0 && analysis_.program[own.added_by].operands[0] == variable;
  });
}

bool Products::starts_sums(const Product& product) const {
  if (geometry_.schedule.instruction != Instruction::wgmma || !product.only_accumulates)
    return false;
  const Program& program = analysis_.program;
  const Id variable = program[product.added_by].operands[0], loop = analysis_.parent(product.node);
  const Node& initial = program[program[variable].operands[0]];
  if (initial.op != Op::constant || initial.bits != 0 ||
      analysis_.parent(variable) != analysis_.parent(loop))
    return false;
  bool is_touched = false;
  detail::walk(program.ir, program[analysis_.launch.node].body, [&](Id id) {
    is_touched |=
        std::ranges::count(program[id].operands, variable) > 0 && analysis_.precedes(id, loop);
  });
  return !is_touched && always_runs(evaluator_.arrangement, loop);
}

bool Products::overwrite(Id variable) const {
  return std::ranges::any_of(analysis_.products, [&](const Product& own) {
    return starts_sums(own) && analysis_.program[own.added_by].operands[0] == variable;
  });
}

void Products::bring(Id site) {
  std::vector<std::function<void()>> writes;
  for (OperandBuffer& own : buffers_) {
    if (own.feed != Feed::in_place || own.factor.site != site) continue;
    own.current = Index(0).operand();
    for (auto& write : own.fill(evaluator_, 0)) writes.push_back(std::move(write));
  }
  if (!writes.empty()) {
    // Others may still be reading what was there.
    evaluator_.exchange.meet();
    for (const auto& write : writes) write();
    publish_operands(evaluator_);
  }
  for (Channel& channel : channels_) {
    if (channel.site() == site) channel.take();
  }
}

void Products::hand_back(Id site, int age, const Condition& condition) const {
  for (const Channel& channel : channels_) {
    if (channel.site() == site) channel.hand_back(age, condition);
  }
}

void Products::around_loop(Id loop, const std::function<void()>& record) {
  bring(loop);
  record();
  // The loop may have made no product, and then nothing shows that all warps have taken the stage.
  if (std::ranges::count(channels_, loop, &Channel::site) > 0) meet_in_group(group());
  hand_back(loop, 0);
}

void Products::walk(Id loop, const std::function<void()>& body) {
  const Node& node = analysis_.program[loop];
  Loop& own = loops_.try_emplace(loop, stretch_of(evaluator_, loop)).first->second;
  std::vector<OperandBuffer*> ahead;
  for (OperandBuffer& each : buffers_) {
    if (each.feed == Feed::ahead && each.factor.fetched_by == loop) ahead.push_back(&each);
  }
  if (!ahead.empty()) own.pipeline.emplace(evaluator_, node.detail, own.stretch, ahead);
  // Only a product that has the pipeline to itself can say when it moves on.
  const auto is_in_loop = [&](const Product& product) {
    return analysis_.is_inside(product.node, loop);
  };
  if (ahead.size() == 2 && std::ranges::count_if(analysis_.products, is_in_loop) == 1 &&
      geometry_.schedule.instruction != Instruction::wgmma &&
      always_runs(evaluator_.arrangement, loop)) {
    own.pipeline->carry([&] { return first_slice(evaluator_, *ahead[0], *ahead[1]); });
  }
  const std::optional<Stretch> interior = interior_of(evaluator_, loop);
  const auto step = [&] {
    walk_step(evaluator_, node.detail, interior, [&] {
      if (own.pipeline) own.pipeline->begin_step();
      body();
      attribute_to(node.where);
      if (own.pipeline) own.pipeline->end_step();
    });
  };
  if (geometry_.lagging != nullptr && analysis_.parent(geometry_.lagging->node) == loop) {
    branch_on(always_runs(evaluator_.arrangement, loop) ? Condition(true)
                                                        : own.stretch.first < own.stretch.end,
              [&] { walk_with_lag(node.detail, own.stretch, step); });
  } else {
    walk_steps(evaluator_, node.detail, own.stretch, step);
  }
  if (own.pipeline) own.pipeline->finish();
  for (const auto& [multiplication, sums] : own.in_flight) {
    detail::wait_for_products(0, {sums}, {});
    hand_back(multiplication->product->node, 0,
              always_runs(evaluator_.arrangement, loop) ? Condition(true)
                                                        : own.stretch.first < own.stretch.end);
  }
  loops_.erase(loop);
}

/// The first step has no product of an earlier one to start, and so stands ahead of the loop.
void Products::walk_with_lag(int span, const Stretch& stretch, const std::function<void()>& step) {
  const Multiplication& own = geometry_.multiplication_of(*geometry_.lagging);
  lag_ = std::make_unique<Lag>(Lag{own, KeptWords(evaluator_.arrangement, buffer(own, 0))});
  {
    const Evaluator::Scope scope(evaluator_);
    evaluator_.set_start(span, stretch.first);
    step();
  }
  lag_->is_due = true;
  walk_steps(evaluator_, span, {stretch.first + stretch.extent, stretch.end, stretch.extent}, step);
  start_lagging(*lag_);
  finish_lagging(*lag_);
  lag_.reset();
}

void Products::start_lagging(Lag& lag) {
  bring(lag.multiplication.product->node);
  const HeldWords words = lag.words.read();
  multiply(evaluator_, {buffer(lag.multiplication, 0), buffer(lag.multiplication, 1), lag.sums,
                        true, position_of_group(), nullptr, &words});
}

void Products::finish_lagging(const Lag& lag) const {
  detail::wait_for_products(0, {lag.sums}, {});
  hand_back(lag.multiplication.product->node, 0);
}

bool Products::reads_lagging(Id read) const {
  return lag_ != nullptr && analysis_.program[read].operands[0] ==
                                analysis_.program[geometry_.lagging->added_by].operands[0];
}

void Products::catch_up() {
  // This step's operand is computed first, beside the product.
  const Id operand = lag_->multiplication.factors[0]->node;
  const Layout& layout = evaluator_.arrangement.home(analysis_.spans(operand));
  evaluator_.prepare({operand}, layout);
  evaluator_.all(operand, layout, analysis_.spans(operand));
  if (!lag_->is_due) return;
  // ptxas moves a wait for products up to the last branch, so a loop has to stand in its way.
  (*always_open_)[0].wait(1);
  finish_lagging(*lag_);
}

Index Products::position_of_group() const {
  return group_.node >= 0 && geometry_.schedule.threads > detail::warpgroup_threads ? group()
                                                                                    : Index(0);
}

void Products::run(const Product& product, detail::MemoryHandle sums, bool adds) {
  const Multiplication& own = geometry_.multiplication_of(product);
  if (&product == geometry_.lagging) {
    lag_->sums = sums;
    return lag_->words.keep(held_words(evaluator_, buffer(own, 0), buffer(own, 1)));
  }
  const auto found = loops_.find(analysis_.parent(product.node));
  Loop* loop = found != loops_.end() ? &found->second : nullptr;
  const auto is_later_step = [&] {
    return evaluator_.start(analysis_.program[found->first].detail) != loop->stretch.first;
  };
  bring(product.node);
  if (lag_ != nullptr) turns().take();
  multiply(evaluator_,
           {buffer(own, 0), buffer(own, 1), sums,
            starts_sums(product) ? is_later_step() : Condition(adds), position_of_group(),
            loop != nullptr && loop->pipeline ? &*loop->pipeline : nullptr});
  if (geometry_.schedule.instruction != Instruction::wgmma) return;
  if (lag_ != nullptr) {
    if (lag_->is_due) start_lagging(*lag_);
    turns().pass();
    detail::wait_for_products(lag_->is_due ? 1 : 0, {sums}, {});
    return hand_back(product.node, 0);
  }

  // The tensor cores stay busy only if the next step's product is started before this one ends.
  const auto stays_put = [&](int side) {
    return own.feeds[side] == Feed::boxes || own.factors[side]->site != product.node;
  };
  if (product.only_accumulates && stays_put(0) && stays_put(1) && own.feeds[0] != Feed::held) {
    hardware::wait_for_products(1);
    hand_back(product.node, 1, is_later_step());
    loop->in_flight.emplace_back(&own, sums);
  } else {
    detail::wait_for_products(0, {sums}, {});
    hand_back(product.node, 0);
  }
}

}  // namespace hone::tiling
