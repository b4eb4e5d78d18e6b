// Recursive descent over Python's grammar of expressions, lowest precedence first.

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "hone/dsl/error.hpp"
#include "support/text.hpp"
#include "tuner/t1/lexer.hpp"
#include "tuner/t1/tree.hpp"

namespace hone::t1 {
namespace {

constexpr std::size_t longest_expression = 100'000;
constexpr int deepest_expression = 100;

using Signs = std::vector<std::pair<std::string_view, Operator>>;

const std::vector<Signs>& binary_levels() {
  using enum Operator;
  static const std::vector<Signs> levels{
      {{"|", bit_or}},
      {{"^", bit_xor}},
      {{"&", bit_and}},
      {{"<<", shift_left}, {">>", shift_right}},
      {{"+", add}, {"-", subtract}},
      {{"*", multiply}, {"/", divide}, {"//", floor_divide}, {"%", modulo}}};
  return levels;
}

class Parser {
  using Kind = Node::Kind;

 public:
  Parser(std::string_view text, const Scope& scope, Tree& tree)
      : tokens_(tokens_of(text)), scope_(scope), tree_(tree) {}

  Node whole() {
    Node root = items(Kind::tuple, "");
    if (peek().kind != Token::Kind::end) unexpected();
    std::vector<std::string_view> locals;
    resolve(root, locals);
    return root;
  }

 private:
  [[nodiscard]] const Token& peek(std::size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }
  [[nodiscard]] bool at(std::string_view text) const { return peek().text == text; }
  bool accept(std::string_view text) { return at(text) && ++next_ > 0; }

  [[noreturn]] static void fail(const Token& token, const std::string& cause) {
    throw UsageError(fmt::format("at character {}: {}", token.column, cause));
  }
  [[noreturn]] void unexpected() const {
    fail(peek(), peek().kind == Token::Kind::end
                     ? "the expression ends too soon"
                     : fmt::format("unexpected '{}'", peek().text.substr(0, 40)));
  }
  void expect(std::string_view text) {
    if (!accept(text)) unexpected();
  }
  void check_depth(int depth) const {
    if (depth > deepest_expression)
      fail(peek(), fmt::format("it is nested deeper than the limit of {}", deepest_expression));
  }

  void adopt(Node& parent, Node child) const {
    check_depth(parent.depth = std::max(parent.depth, child.depth + 1));
    parent.children.push_back(std::move(child));
  }
  [[nodiscard]] Node above(Kind kind, Node child) const {
    Node parent{kind};
    adopt(parent, std::move(child));
    return parent;
  }
  Node nested(Node (Parser::*rule)()) {
    check_depth(++nesting_);
    Node node = (this->*rule)();
    --nesting_;
    return node;
  }

  std::optional<Operator> accept_any(const Signs& signs) {
    const auto found =
        std::ranges::find_if(signs, [&](const auto& sign) { return accept(sign.first); });
    return found != signs.end() ? std::optional(found->second) : std::nullopt;
  }

  Node expression() {
    Node value = disjunction();
    if (!accept("if")) return value;
    Node choice = above(Kind::conditional, disjunction());
    adopt(choice, std::move(value));
    expect("else");
    adopt(choice, nested(&Parser::expression));
    return choice;
  }

  Node series(Kind kind, std::string_view word, Node (Parser::*rule)()) {
    Node first = (this->*rule)();
    if (!at(word)) return first;
    Node all = above(kind, std::move(first));
    while (accept(word)) adopt(all, (this->*rule)());
    return all;
  }
  Node disjunction() { return series(Kind::logical_or, "or", &Parser::conjunction); }
  Node conjunction() { return series(Kind::logical_and, "and", &Parser::negation); }
  Node negation() {
    return accept("not") ? above(Kind::logical_not, nested(&Parser::negation)) : comparison();
  }

  Node comparison() {
    using enum Operator;
    static const Signs signs{{"==", equal},  {"!=", unequal},       {"<", less}, {"<=", less_equal},
                             {">", greater}, {">=", greater_equal}, {"in", in},  {"not", not_in}};
    Node first = binary(0);
    auto op = accept_any(signs);
    if (!op) return first;
    Node chain = above(Kind::comparison, std::move(first));
    for (; op; op = accept_any(signs)) {
      if (op == not_in) expect("in");
      chain.operators.push_back(*op);
      adopt(chain, binary(0));
    }
    return chain;
  }

  [[nodiscard]] Node joined(Operator op, Node left, Node right) const {
    Node node = above(Kind::binary, std::move(left));
    node.operators = {op};
    adopt(node, std::move(right));
    return node;
  }

  Node binary(std::size_t level) {
    if (level == binary_levels().size()) return unary();
    Node left = binary(level + 1);
    while (const auto op = accept_any(binary_levels()[level]))
      left = joined(*op, std::move(left), binary(level + 1));
    return left;
  }

  Node unary() {
    for (const auto& [sign, kind] :
         {std::pair("-", Kind::negate), {"+", Kind::plus}, {"~", Kind::invert}}) {
      if (accept(sign)) return above(kind, nested(&Parser::unary));
    }
    Node base = atom();
    while (accept("[")) base = indexed(std::move(base));
    return accept("**") ? joined(Operator::power, std::move(base), nested(&Parser::unary))
                        : std::move(base);
  }

  Node indexed(Node list) {
    Node node = above(Kind::subscript, std::move(list));
    adopt(node, at(":") ? constant(std::int64_t{0}) : nested(&Parser::expression));
    if (accept(":")) {
      node.kind = Kind::slice;
      adopt(node, at("]") ? constant(std::int64_t{INT64_MAX}) : nested(&Parser::expression));
    }
    expect("]");
    return node;
  }

  Node atom() {
    const Token& token = peek();
    if (token.kind == Token::Kind::literal) return ++next_, constant(token.value);
    for (const auto& [open, close, kind] :
         {std::tuple("(", ")", Kind::tuple), {"[", "]", Kind::list}}) {
      if (!accept(open)) continue;
      Node node = items(kind, close);
      expect(close);
      return node;
    }
    if (token.kind != Token::Kind::word) unexpected();
    Node name{Kind::variable};
    name.index = next_++;
    return accept("(") ? call(token) : name;
  }

  Node call(const Token& name) {
    const auto choices = scope_.choices.find(peek().text);
    Node node{Kind::call};
    if ((name.text == "min" || name.text == "max") && choices != scope_.choices.end() &&
        peek(1).text == ")") {
      ++next_;
      adopt(node, constant(choices->second));
    } else if (Node arguments = items(Kind::call, ")"); arguments.kind == Kind::call) {
      node = std::move(arguments);
    } else {
      adopt(node, std::move(arguments));
    }
    try {
      node.function = find_builtin(name.text, node.children.size());
    } catch (const UsageError& error) {
      fail(name, error.what());
    }
    expect(")");
    return node;
  }

  /// What stands between brackets: items with commas, or a comprehension.
  Node items(Kind kind, std::string_view close) {
    const std::size_t start = next_;
    Node all{kind};
    while (!at(close) || (close.empty() && all.children.empty())) {
      Node item = nested(&Parser::expression);
      if (all.children.empty() && at("for")) return comprehension(std::move(item), start);
      if (all.children.empty() && kind == Kind::tuple && !at(",")) return item;
      adopt(all, std::move(item));
      if (!accept(",")) break;
    }
    return all;
  }

  Node comprehension(Node item, std::size_t start) {
    Node node = above(Kind::comprehension, std::move(item));
    while (at("for") || at("if")) {
      check_depth(static_cast<int>(node.children.size()));
      if (accept("if")) {
        adopt(node, nested(&Parser::disjunction));
        continue;
      }
      expect("for");
      if (peek().kind != Token::Kind::word) unexpected();
      const std::size_t name = next_++;
      expect("in");
      adopt(node, above(Kind::each, nested(&Parser::disjunction)));
      node.children.back().index = name;
    }
    node.index = next_ - start;
    return node;
  }

  Node constant(const Setting& value) {
    Node node;
    node.constant = Object::of(tree_.settings.emplace_back(value));
    return node;
  }
  Node constant(const std::vector<Setting>& values) {
    auto [entry, is_new] = lists_.try_emplace(&values, nullptr);
    if (is_new) {
      entry->second = &tree_.lists.emplace_back();
      for (const Setting& value : values) entry->second->push_back(constant(value).constant);
    }
    Node node;
    node.constant = {Object::Kind::list, {.items = entry->second}};
    return node;
  }

  /// Until now a name is a `variable` whose index is that of its token, since a comprehension's
  /// item comes before its variables.
  void resolve(Node& node, std::vector<std::string_view>& locals) {
    if (node.kind == Kind::variable) {
      node = named(tokens_[node.index], locals);
      return;
    }
    const std::size_t outer = locals.size();
    // The first child goes last: for a comprehension it is the item.
    const std::size_t first = node.kind == Kind::comprehension ? 1 : 0;
    for (std::size_t i = 0; i < node.children.size(); ++i) {
      Node& child = node.children[(first + i) % node.children.size()];
      resolve(child, locals);
      if (child.kind != Kind::each) continue;
      if (locals.size() == most_locals)
        fail(tokens_[child.index],
             fmt::format("more than the limit of {} loops are nested", most_locals));
      locals.push_back(tokens_[child.index].text);
      child.index = locals.size() - 1;
    }
    locals.resize(outer);
  }

  Node named(const Token& name, const std::vector<std::string_view>& locals) {
    Node node{Kind::local};
    if (const auto local = std::find(locals.rbegin(), locals.rend(), name.text);
        local != locals.rend()) {
      node.index = locals.rend() - local - 1;
      return node;
    }
    if (const auto found = std::ranges::find(scope_.variables, name.text);
        found != scope_.variables.end()) {
      const auto position = static_cast<std::size_t>(found - scope_.variables.begin());
      node.kind = Kind::variable;
      node.index = std::ranges::find(tree_.variables, position) - tree_.variables.begin();
      if (node.index == tree_.variables.size()) tree_.variables.push_back(position);
      return node;
    }
    if (const auto found = scope_.constants.find(name.text); found != scope_.constants.end())
      return constant(found->second);
    if (const auto found = scope_.lists.find(name.text); found != scope_.lists.end())
      return constant(found->second);
    if (const std::string word = detail::lower(name.text); word == "true" || word == "false")
      return constant(word == "true");
    if (scope_.choices.contains(name.text))
      fail(name,
           fmt::format(
               "{0} has several values, and this must not depend on the config: write max({0})",
               name.text));
    fail(name, fmt::format("unknown name '{}'{}{}", name.text.substr(0, 80),
                           scope_.variables.empty() ? "" : "; valid names: ",
                           detail::join(scope_.variables)));
  }

  std::vector<Token> tokens_;
  const Scope& scope_;
  Tree& tree_;
  std::size_t next_ = 0;
  int nesting_ = 0;
  std::map<const void*, std::vector<Object>*> lists_;
};

}  // namespace

void parse(std::string_view text, const Scope& scope, Tree& tree) {
  if (text.size() > longest_expression)
    throw UsageError(
        fmt::format("it is longer than the limit of {} characters", longest_expression));
  tree.root = Parser(text, scope, tree).whole();
}

}  // namespace hone::t1
