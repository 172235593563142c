#pragma once

#include <string>

#include "store/store.hpp"

namespace stenciltune::core {

struct Report {
  std::string html;  ///< One page that needs no other file and no network.
  std::size_t jobs = 0;
  std::size_t trials = 0;
};

/// Every job and trial in the store, drawn by the scripts in templates/report.
Report make_report(const Store& store);

}  // namespace stenciltune::core
