#include "expr/lexer.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.hpp"
#include "expr/limits.hpp"

namespace stenciltune::core {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word_character(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

int base_of(std::string_view number) {
  const auto prefix = lower_case(number.substr(0, 2));
  if (prefix == "0x") return 16;
  if (prefix == "0o") return 8;
  return prefix == "0b" ? 2 : 10;
}

Token scan_number(std::string_view rest, int column) {
  const int base = base_of(rest);
  const auto continues = [&](std::size_t i) {
    const bool in_exponent = base == 10 && (rest[i - 1] == 'e' || rest[i - 1] == 'E');
    return is_word_character(rest[i]) || rest[i] == '.' ||
           (in_exponent && (rest[i] == '+' || rest[i] == '-'));
  };
  std::size_t length = 1;
  while (length < rest.size() && continues(length)) ++length;
  Token token{Token::Kind::literal, rest.substr(0, length), column};

  std::string digits(token.text.substr(base == 10 ? 0 : 2));
  std::erase(digits, '_');
  std::int64_t integer = 0;
  const char* last = digits.data() + digits.size();
  const auto [end, error] = std::from_chars(digits.data(), last, integer, base);
  if (end == last && error == std::errc::result_out_of_range) {
    throw ExpressionError(column, "this integer does not fit in 64 bits");
  }
  if (end == last && error == std::errc{}) {
    token.value = integer;
  } else if (const auto real = parse_real(digits); real && base == 10) {
    token.value = *real;
  } else {
    throw ExpressionError(column, quote(token.text) + " is not a number");
  }
  return token;
}

Token scan_word(std::string_view rest, int column) {
  const auto length = std::find_if_not(rest.begin(), rest.end(), is_word_character) - rest.begin();
  const auto word = rest.substr(0, length);
  constexpr std::size_t max_name_length = 200;
  if (word.size() > max_name_length) {
    throw ExpressionError(column, fmt::format("this name is longer than the limit of {} characters",
                                              max_name_length));
  }
  if (word == "True" || word == "true") return {Token::Kind::literal, word, column, true};
  if (word == "False" || word == "false") return {Token::Kind::literal, word, column, false};
  return {is_keyword(word) ? Token::Kind::punctuation : Token::Kind::name, word, column};
}

Token scan_string(std::string_view rest, int column) {
  const auto end = rest.find(rest[0], 1);
  if (end == std::string_view::npos) throw ExpressionError(column, "this string has no end");
  return {Token::Kind::literal, rest.substr(0, end + 1), column,
          std::string(rest.substr(1, end - 1))};
}

Token scan_punctuation(std::string_view rest, int column) {
  if (rest.starts_with("&&") || rest.starts_with("||")) {
    throw ExpressionError(column, "write 'and' and 'or' in place of '&&' and '||'");
  }
  for (const std::string_view pair : {"**", "//", "<<", ">>", "<=", ">=", "==", "!="}) {
    if (rest.starts_with(pair)) return {Token::Kind::punctuation, pair, column};
  }
  if (std::string_view("+-*/%&|^~<>()[],").find(rest[0]) != std::string_view::npos) {
    return {Token::Kind::punctuation, rest.substr(0, 1), column};
  }
  std::size_t length = 1;
  while (length < rest.size() && (rest[length] & 0xc0) == 0x80) ++length;
  throw ExpressionError(column, "unexpected character " + quote(rest.substr(0, length)));
}

Token scan(std::string_view rest, int column) {
  if (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1]))) {
    return scan_number(rest, column);
  }
  if (is_word_character(rest[0])) return scan_word(rest, column);
  if (rest[0] == '\'' || rest[0] == '"') return scan_string(rest, column);
  return scan_punctuation(rest, column);
}

}  // namespace

bool is_keyword(std::string_view word) {
  constexpr std::array<std::string_view, 11> keywords{"and", "or",   "not",   "if",   "else", "for",
                                                      "in",  "True", "False", "true", "false"};
  return std::find(keywords.begin(), keywords.end(), word) != keywords.end();
}

std::vector<Token> tokenize(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n";
  std::vector<Token> tokens;
  for (auto at = text.find_first_not_of(spaces); at != std::string_view::npos;
       at = text.find_first_not_of(spaces, at + tokens.back().text.size())) {
    const int column = static_cast<int>(at) + 1;
    if (tokens.size() == max_expression_tokens) {
      throw ExpressionError(
          column, fmt::format("longer than the limit of {} tokens", max_expression_tokens));
    }
    tokens.push_back(scan(text.substr(at), column));
  }
  tokens.push_back({Token::Kind::end, "", static_cast<int>(text.size()) + 1});
  return tokens;
}

}  // namespace stenciltune::core
