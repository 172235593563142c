#include "t1/compiler_options.hpp"

#include <algorithm>
#include <array>
#include <deque>

#include "base/text.hpp"

namespace stenciltune::core {
namespace {

enum class Use { pass, include_folder, first_header, drop };

struct ValuedOption {
  std::string_view short_name;
  std::string_view long_name;
  Use use;
};

constexpr std::array<ValuedOption, 17> valued_options{{
    {"-I", "--include-path", Use::include_folder},
    {"-isystem", "--system-include", Use::include_folder},
    {"-include", "--pre-include", Use::first_header},
    {"-D", "--define-macro", Use::pass},
    {"-U", "--undefine-macro", Use::pass},
    {"-std", "--std", Use::pass},
    {"-maxrregcount", "--maxrregcount", Use::pass},
    {"-Xptxas", "--ptxas-options", Use::pass},
    {"-ftz", "--ftz", Use::pass},
    {"-fmad", "--fmad", Use::pass},
    {"-diag-suppress", "--diag-suppress", Use::pass},
    {"-O", "--optimize", Use::drop},
    {"-arch", "--gpu-architecture", Use::drop},
    {"-code", "--gpu-code", Use::drop},
    {"-gencode", "--generate-code", Use::drop},
    {"-Xcompiler", "--compiler-options", Use::drop},
    {"-ccbin", "--compiler-bindir", Use::drop},
}};

constexpr std::array<std::string_view, 8> dropped_flags{"-g",
                                                        "-m64",
                                                        "-Wall",
                                                        "-Wno-deprecated-gpu-targets",
                                                        "--expt-relaxed-constexpr",
                                                        "-expt-relaxed-constexpr",
                                                        "--expt-extended-lambda",
                                                        "--extended-lambda"};

/// One item may hold several options. A later word of it that is none goes with the one before.
std::deque<std::string> words_of(const Field& section) {
  std::deque<std::string> words;
  for (const auto& item : section.items_at("CompilerOptions")) {
    bool is_first = true;
    for (const auto& word : split(trim(item.text()), ' ')) {
      if (word.empty()) continue;
      if (std::exchange(is_first, false) || word.starts_with('-')) {
        words.push_back(word);
      } else {
        words.back() += " " + word;
      }
    }
  }
  return words;
}

/// The option's value, if `word` is that option. It may be the first of the `rest`.
std::optional<std::string> take_value(const ValuedOption& option, std::string_view word,
                                      std::deque<std::string>& rest) {
  for (const auto name : {option.long_name, option.short_name}) {
    if (!word.starts_with(name)) continue;
    const auto tail = word.substr(name.size());
    if (tail.starts_with('=') || tail.starts_with(' ')) return std::string(tail.substr(1));
    if (!tail.empty() && name.size() == 2) return std::string(tail);
    if (!tail.empty()) continue;
    if (rest.empty()) refuse("{} needs a value", quote(word));
    auto value = std::move(rest.front());
    rest.pop_front();
    return value;
  }
  return std::nullopt;
}

void take_option(std::deque<std::string>& words, const Path& folder, CompilerOptions& options) {
  const auto word = std::move(words.front());
  words.pop_front();
  for (const auto& option : valued_options) {
    const auto value = take_value(option, word, words);
    if (!value) continue;
    if (option.use == Use::pass)
      options.words.push_back(fmt::format("{}={}", option.long_name, *value));
    if (option.use == Use::include_folder)
      options.include_folders.insert(options.include_folders.end(), {folder / *value, *value});
    if (option.use == Use::first_header) options.first_headers.push_back(*value);
    return;
  }
  if (std::find(dropped_flags.begin(), dropped_flags.end(), word) == dropped_flags.end())
    options.words.push_back(replace_all(word, " ", "="));
}

}  // namespace

CompilerOptions read_compiler_options(const Field& section, const Path& folder) {
  CompilerOptions options;
  for (auto words = words_of(section); !words.empty();)
    section.at("CompilerOptions").within([&] { take_option(words, folder, options); });
  return options;
}

}  // namespace stenciltune::core
