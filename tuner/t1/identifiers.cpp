#include "t1/identifiers.hpp"

#include <algorithm>
#include <cctype>

namespace stenciltune::core {
namespace {

bool is_in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

}  // namespace

std::vector<std::string_view> words_in(std::string_view text) {
  std::vector<std::string_view> words;
  for (const auto* end = text.begin();;) {
    const auto* start = std::find_if(end, text.end(), is_in_word);
    if (start == text.end()) return words;
    end = std::find_if_not(start, text.end(), is_in_word);
    words.emplace_back(start, end - start);
  }
}

bool has_word(std::string_view text, std::string_view word) {
  const auto words = words_in(text);
  return std::find(words.begin(), words.end(), word) != words.end();
}

std::string replace_words(std::string_view text,
                          const std::map<std::string, std::string>& replacements) {
  std::string result;
  const auto* done = text.begin();
  for (const auto word : words_in(text)) {
    const auto found = replacements.find(std::string(word));
    if (found == replacements.end()) continue;
    result.append(done, word.begin()).append(found->second);
    done = word.end();
  }
  return result.append(done, text.end());
}

std::string without_comments(std::string_view source) {
  std::string code;
  bool is_quoted = false;
  while (!source.empty()) {
    const bool ends_with_line = source.starts_with("//");
    if (!is_quoted && (ends_with_line || source.starts_with("/*"))) {
      const auto end = source.find(ends_with_line ? "\n" : "*/", 2);
      if (end == std::string_view::npos) break;
      source.remove_prefix(ends_with_line ? end : end + 2);
      code += ' ';
      continue;
    }
    if (source[0] == '"') is_quoted = !is_quoted;
    if (source[0] == '\n') is_quoted = false;
    const auto piece = source.substr(0, source[0] == '\\' ? 2 : 1);
    code += piece;
    source.remove_prefix(piece.size());
  }
  return code;
}

}  // namespace stenciltune::core
