#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stenciltune::core {

std::string lower_case(std::string_view text);
std::string_view trim(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string replace_all(std::string text, std::string_view from, std::string_view to);

/// The number that is the whole of `text`, spaces aside.
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<double> parse_real(std::string_view text);

/// Whether `text` is an ASCII identifier, as C and Python have them.
bool is_identifier(std::string_view text);

/// A user's text with control characters replaced, so that it cannot drive a terminal.
std::string printable(std::string_view text);
/// A user's text for a message: printable, shortened and in quotes.
std::string quote(std::string_view text);
/// "; did you mean 'x'?" for the closest of `known`, or else a list of them.
std::string suggest(std::string_view given, const std::vector<std::string>& known);

/// A time in the unit that suits it, such as "47.1 us".
std::string format_time(double milliseconds);

/// 16 hex digits that are the same on every machine and in every release.
std::string content_hash(std::string_view bytes);

}  // namespace stenciltune::core
