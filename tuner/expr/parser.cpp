#include "expr/parser.hpp"

#include <array>
#include <optional>

#include "base/text.hpp"
#include "expr/lexer.hpp"
#include "expr/limits.hpp"

namespace stenciltune::core {
namespace {

using Kind = Expression::Kind;

struct Infix {
  std::string_view text;
  Operator op;
  int level;
};

constexpr int comparison_level = 0;
constexpr int product_level = 6;
constexpr std::array<Infix, 17> infixes{{
    {"<", Operator::less, 0},
    {"<=", Operator::less_equal, 0},
    {">", Operator::greater, 0},
    {">=", Operator::greater_equal, 0},
    {"==", Operator::equal, 0},
    {"!=", Operator::not_equal, 0},
    {"|", Operator::bit_or, 1},
    {"^", Operator::bit_xor, 2},
    {"&", Operator::bit_and, 3},
    {"<<", Operator::shift_left, 4},
    {">>", Operator::shift_right, 4},
    {"+", Operator::add, 5},
    {"-", Operator::subtract, 5},
    {"*", Operator::multiply, 6},
    {"/", Operator::divide, 6},
    {"//", Operator::floor_divide, 6},
    {"%", Operator::modulo, 6},
}};

Expression around(Kind kind, int column, Expression child) {
  Expression parent{kind, column};
  parent.children.push_back(std::move(child));
  return parent;
}

Expression unary(Operator op, int column, Expression operand) {
  auto result = around(Kind::unary, column, std::move(operand));
  result.operators = {op};
  return result;
}

/// Recursive descent, with Python's precedence.
class Parser {
 public:
  explicit Parser(std::string_view text) : tokens_(tokenize(text)) {}

  Expression whole() {
    auto result = conditional();
    if (next().kind != Token::Kind::end) unexpected("an operator");
    return result;
  }

 private:
  using Rule = Expression (Parser::*)();

  const Token& next() const { return tokens_[position_]; }

  bool accept(std::string_view text) {
    if (next().kind != Token::Kind::punctuation || next().text != text) return false;
    ++position_;
    return true;
  }

  void expect(std::string_view text) {
    if (!accept(text)) unexpected(quote(text));
  }

  [[noreturn]] void unexpected(const std::string& wanted) const {
    const auto found = next().kind == Token::Kind::end ? "the end" : quote(next().text);
    throw ExpressionError(next().column, fmt::format("expected {}, found {}", wanted, found));
  }

  void deepen() {
    if (++depth_ > max_expression_depth) {
      throw ExpressionError(
          next().column, fmt::format("nested deeper than the limit of {}", max_expression_depth));
    }
  }

  Expression nested(Rule rule) {
    deepen();
    auto result = (this->*rule)();
    --depth_;
    return result;
  }

  Expression conditional() {
    auto value = disjunction();
    const int column = next().column;
    if (!accept("if")) return value;
    auto result = around(Kind::conditional, column, disjunction());
    result.children.push_back(std::move(value));
    expect("else");
    result.children.push_back(nested(&Parser::conditional));
    return result;
  }

  Expression joined(Kind kind, std::string_view word, Rule rule) {
    auto first = (this->*rule)();
    if (next().text != word) return first;
    auto result = around(kind, next().column, std::move(first));
    while (accept(word)) result.children.push_back((this->*rule)());
    return result;
  }

  Expression disjunction() { return joined(Kind::disjunction, "or", &Parser::conjunction); }
  Expression conjunction() { return joined(Kind::conjunction, "and", &Parser::negation); }

  Expression negation() {
    const int column = next().column;
    if (accept("not")) return unary(Operator::logical_not, column, nested(&Parser::negation));
    auto left = infix(comparison_level);
    if (next().text != "in" && next().text != "not") return left;
    const bool negated = accept("not");
    expect("in");
    auto test = around(Kind::membership, column, std::move(left));
    test.children.push_back(infix(comparison_level + 1));
    if (negated) return unary(Operator::logical_not, column, std::move(test));
    return test;
  }

  std::optional<Operator> accept_infix(int level) {
    for (const auto& candidate : infixes) {
      if (candidate.level == level && accept(candidate.text)) return candidate.op;
    }
    return std::nullopt;
  }

  Expression infix(int level) {
    const auto operand = [&] { return level == product_level ? prefixed() : infix(level + 1); };
    auto first = operand();
    auto op = accept_infix(level);
    if (!op) return first;
    const int column = first.column;
    auto run = around(level == comparison_level ? Kind::comparison : Kind::arithmetic, column,
                      std::move(first));
    for (; op; op = accept_infix(level)) {
      run.operators.push_back(*op);
      run.children.push_back(operand());
    }
    return run;
  }

  Expression prefixed() {
    const int column = next().column;
    if (accept("+")) return nested(&Parser::prefixed);
    if (accept("-")) return unary(Operator::negate, column, nested(&Parser::prefixed));
    if (accept("~")) return unary(Operator::invert, column, nested(&Parser::prefixed));
    auto base = indexed();
    if (!accept("**")) return base;
    auto power = around(Kind::arithmetic, column, std::move(base));
    power.operators = {Operator::power};
    power.children.push_back(nested(&Parser::prefixed));
    return power;
  }

  Expression indexed() {
    auto base = atom();
    if (next().text != "[") return base;
    auto result = around(Kind::index, next().column, std::move(base));
    while (accept("[")) {
      result.children.push_back(nested(&Parser::conditional));
      expect("]");
    }
    if (!accept("(")) return result;
    const int column = result.column;
    auto call = around(Kind::value_call, column, std::move(result));
    for (auto& argument : items(")")) call.children.push_back(std::move(argument));
    return call;
  }

  Expression atom() {
    const Token token = next();
    if (accept("[")) return bracketed(token.column, "]");
    if (accept("(")) return bracketed(token.column, ")");
    if (token.kind != Token::Kind::literal && token.kind != Token::Kind::name)
      unexpected("a value");
    ++position_;
    if (token.kind == Token::Kind::literal) return {Kind::literal, token.column, token.value};
    Expression result{Kind::name, token.column, {}, std::string(token.text)};
    if (accept("(")) {
      result.kind = Kind::call;
      result.children = items(")");
    }
    return result;
  }

  /// A list, a tuple (which is a list too), a comprehension, or one value in parentheses.
  Expression bracketed(int column, std::string_view close) {
    Expression list{Kind::list, column};
    list.children = items(close);
    const bool is_comprehension = comprehension_end_ == position_;
    const bool is_grouping =
        close == ")" && list.children.size() == 1 && tokens_[position_ - 2].text != ",";
    if (is_comprehension || is_grouping) return std::move(list.children[0]);
    return list;
  }

  std::vector<Expression> items(std::string_view close) {
    std::vector<Expression> result;
    while (!accept(close)) {
      result.push_back(nested(&Parser::conditional));
      if (result.size() == 1 && next().text == "for") {
        result[0] = comprehension(std::move(result[0]));
        expect(close);
        comprehension_end_ = position_;
        break;
      }
      if (!accept(",")) {
        expect(close);
        break;
      }
    }
    return result;
  }

  Expression comprehension(Expression item) {
    const int outer_depth = depth_;
    auto result = around(Kind::comprehension, next().column, std::move(item));
    while (next().text == "for" || next().text == "if") {
      deepen();
      Expression clause{accept("for") ? Kind::loop : Kind::filter, next().column};
      if (clause.kind == Kind::loop) {
        clause.target = targets("in");
      } else {
        expect("if");
      }
      clause.children.push_back(disjunction());
      result.children.push_back(std::move(clause));
    }
    depth_ = outer_depth;
    return result;
  }

  /// As in a tuple, it takes a comma or square brackets to make a list of one.
  LoopTarget targets(std::string_view close) {
    LoopTarget list;
    do {
      list.parts.push_back(target());
      if (accept(",")) continue;
      expect(close);
      return list.parts.size() == 1 && close != "]" ? list.parts[0] : list;
    } while (!accept(close));
    return list;
  }

  LoopTarget target() {
    if (next().kind == Token::Kind::name) return {std::string(tokens_[position_++].text)};
    const bool is_round = accept("(");
    if (!is_round && !accept("[")) unexpected("a name");
    deepen();
    auto inner = targets(is_round ? ")" : "]");
    --depth_;
    return inner;
  }

  std::vector<Token> tokens_;
  std::size_t position_ = 0;
  std::size_t comprehension_end_ = 0;  ///< The token after the latest comprehension's bracket.
  int depth_ = 0;
};

void erase_bound(std::set<std::string>& names, const LoopTarget& target) {
  names.erase(target.name);
  for (const auto& part : target.parts) erase_bound(names, part);
}

}  // namespace

Expression parse_expression(std::string_view text) { return Parser(text).whole(); }

std::set<std::string> free_names(const Expression& expression) {
  if (expression.kind == Kind::name) return {expression.name};
  std::set<std::string> names;
  if (expression.kind != Kind::comprehension) {
    for (const auto& child : expression.children) names.merge(free_names(child));
    return names;
  }
  // A loop binds its names in the item and in the clauses after it.
  names = free_names(expression.children[0]);
  for (auto i = expression.children.size() - 1; i > 0; --i) {
    erase_bound(names, expression.children[i].target);
    names.merge(free_names(expression.children[i]));
  }
  return names;
}

std::set<std::string> called_names(const Expression& expression) {
  std::set<std::string> names;
  if (expression.kind == Kind::call) names.insert(expression.name);
  for (const auto& child : expression.children) names.merge(called_names(child));
  return names;
}

}  // namespace stenciltune::core
