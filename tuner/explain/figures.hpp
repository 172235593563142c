#pragma once

#include "explain/evidence.hpp"

namespace stenciltune::core {

enum class Basis {
  computed,  ///< From the kernel's source, with no GPU.
  measured,  ///< Timed on the GPU.
  counted,   ///< Measured by the GPU's hardware counters.
};

struct Figure {
  enum class Unit { count, ratio, share, bytes, milliseconds };

  std::string_view key;  ///< In JSON.
  std::string_view label;
  Unit unit;
  Basis basis;
  std::optional<double> value;

  /// For people. A dash if there is no value.
  std::string text() const;
};

/// The same figures in the same order for any evidence, with or without values.
std::vector<Figure> figures_of(const Subject& subject, const Evidence& evidence);

/// Such as "16.8 MB", in powers of ten.
std::string format_bytes(double bytes);

}  // namespace stenciltune::core
