#pragma once

#include "dsl/tiles/program/program.hpp"

namespace hone::tiling {

/// Adds nodes to a copy of a program, and gives one of its launches a new body.
class Rewrite {
 public:
  Rewrite(Program original, int position)
      : program(std::move(original)),
        launch(program.launches[position]),
        where_(program[launch.node].where) {}
  Rewrite(const Rewrite&) = delete;
  Rewrite& operator=(const Rewrite&) = delete;

  Program program;
  LaunchInfo& launch;

  Body& body() { return program.ir[launch.node].body; }

  Id add(Node node) {
    node.where = where_;
    program.ir.nodes.push_back(std::move(node));
    const Id id = Id(program.ir.nodes.size()) - 1;
    if (!is_floating(program[id].op)) body().push_back(id);
    return id;
  }

  int add_span(SpanInfo span) {
    if (program.spans.size() == 64) fail(where_, "this kernel has too many spans for its config");
    program.spans.push_back(span);
    return int(program.spans.size()) - 1;
  }

  Id read(Id variable) {
    return add({.op = Op::read, .type = program[variable].type, .operands = {variable}});
  }
  Id apply(Op op, Id a, Id b) {
    return add({.op = op, .type = program[a].type, .operands = {a, b}});
  }
  Id reduce(Op op, Id tile, int span) {
    return add({.op = Op::reduce,
                .type = program[tile].type,
                .detail = span,
                .bits = std::uint64_t(op),
                .operands = {tile}});
  }

  /// A load, or with a value a store, at these spans.
  Id access(int tensor, const std::vector<int>& spans, Id value = -1) {
    Node node{.op = value < 0 ? Op::element : Op::set_element,
              .type = program.tensors[tensor].type,
              .region = tensor};
    if (value >= 0) node.operands.push_back(value);
    for (const int span : spans)
      node.operands.push_back(add({.op = Op::coordinate, .type = Type::index, .detail = span}));
    return add(std::move(node));
  }

 private:
  Location where_;
};

}  // namespace hone::tiling
