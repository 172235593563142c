#include "store/records.hpp"

#include <fmt/chrono.h>

#include <ctime>

namespace stenciltune::core {

std::string current_time() {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr)));
}

}  // namespace stenciltune::core
