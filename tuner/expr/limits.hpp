#pragma once

#include <cstddef>
#include <cstdint>

#include "base/error.hpp"

namespace stenciltune::core {

inline constexpr std::size_t max_expression_tokens = 200'000;
inline constexpr int max_expression_depth = 100;
inline constexpr int max_list_depth = 16;
inline constexpr std::size_t max_list_length = 262'144;
/// Operations and list items, over all the expressions of one `Environment`.
inline constexpr std::int64_t max_evaluation_work = 2'000'000;
/// Of a space's condition, which is evaluated for each configuration.
inline constexpr std::int64_t max_condition_work = 20'000;

inline void check_list_length(double length) {
  if (length > max_list_length) {
    refuse("a list of {:.0f} items is past the limit of {}", length, max_list_length);
  }
}

}  // namespace stenciltune::core
