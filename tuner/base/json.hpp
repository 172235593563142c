#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace stenciltune::core {

using Json = nlohmann::json;

inline constexpr int max_json_depth = 32;

/// Reads JSON that a person may have edited: comments and a byte-order mark are fine, a repeated
/// key is not. `origin` names it in errors.
Json parse_json(std::string_view text, const std::string& origin);

/// JSON text, on one line unless `indent` is given. Bytes that are not UTF-8 are replaced.
std::string to_text(const Json& json, int indent = -1);

}  // namespace stenciltune::core
