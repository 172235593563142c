#pragma once

#include "config/field.hpp"
#include "stencil/model/stencil.hpp"

namespace stenciltune::core {

ElementType type_at(const Field& field);

/// Gives `image` the `Channels`, `Layout`, `Scale` and `Axes` that its field has.
void read_shape(const Field& field, ImageSpec& image);

/// What is known only once every expression has been read: a batch's depth is not scaled, and a
/// scale does not go with an interior border.
void finish_shapes(const Field& section, Stencil& stencil);

/// Refuses an output whose images differ from those of the input that it feeds.
void check_feeds(const Field& feeds, const ImageSpec& output, const ImageSpec& input);

}  // namespace stenciltune::core
