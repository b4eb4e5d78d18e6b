#include "tuner/t1/expression.hpp"

#include "tuner/t1/tree.hpp"

namespace hone::t1 {

Expression::Expression(std::string_view text, const Scope& scope) {
  auto tree = std::make_shared<Tree>();
  parse(text, scope, *tree);
  tree_ = std::move(tree);
}

const std::vector<std::size_t>& Expression::variables() const { return tree_->variables; }

bool Expression::holds(std::span<const Object> values) const {
  Arena arena;
  return evaluate(tree_->root, values, arena).is_true();
}

Setting Expression::value(std::span<const Object> values) const {
  Arena arena;
  return evaluate(tree_->root, values, arena).as_setting();
}

std::vector<Setting> Expression::list() const {
  Arena arena;
  const Object result = evaluate(tree_->root, {}, arena);
  if (!result.is_sequence()) return {result.as_setting()};
  std::vector<Setting> settings;
  for (const Object& item : *result.items) {
    if (item.kind == Object::Kind::string) arena.spend(double(item.string->size()));
    settings.push_back(item.as_setting());
  }
  return settings;
}

}  // namespace hone::t1
