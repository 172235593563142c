#include "support/random_shapes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace stenciltune::core {

std::string RandomImage::keys(bool has_layout) const {
  auto text = fmt::format(R"("Name": "{}", "Channels": {})", name, channels);
  if (!type.empty()) text += fmt::format(R"(, "Type": "{}")", type);
  if (is_planar && has_layout) text += R"(, "Layout": "planar")";
  if (scale != 0) text += fmt::format(R"(, "Scale": {})", std::ldexp(1, scale));
  if (!axes.empty()) text += fmt::format(R"(, "Axes": "{}")", axes);
  return text;
}

RandomShapes::RandomShapes(Dice& dice, bool are_mixed, bool is_3d)
    : dice_(dice),
      is_3d_(is_3d),
      mixes_channels_(are_mixed && dice.chance(2)),
      mixes_scales_(are_mixed && dice.chance(3)),
      mixes_axes_(are_mixed && dice.chance(3)),
      is_planar_(are_mixed && dice.chance(4)),
      channels_(dice.chance(2) && !is_planar_ ? 1 : dice.between(2, 4)) {
  if (are_mixed && dice.chance(8)) channels_ = dice.pick<int>({5, 6, 8, 17, 64});
}

RandomImage RandomShapes::input(std::string name, std::string type, bool is_first) {
  RandomImage image{std::move(name), std::move(type), channels_, is_planar_};
  if (mixes_channels_ || (!is_first && channels_ > 4)) {
    if (dice_.chance(2)) image.channels = dice_.pick<int>({1, 1, 2, 3, 4, 7});
    if (dice_.chance(4)) image.is_planar = !is_planar_;
  }
  if (mixes_scales_ && dice_.chance(3)) image.scale = dice_.pick<int>({-3, -1, -1, -1, 1, 2});
  if (mixes_axes_ && !is_first)
    image.axes = dice_.pick<std::string>({"x", "y", "z", "xy", "xz", "yz"});
  last_scale_ = is_first ? image.scale : last_scale_;
  return image;
}

RandomImage RandomShapes::computed(std::string name, std::string type) {
  if (mixes_scales_ && dice_.chance(2))
    last_scale_ = std::clamp(last_scale_ + dice_.pick<int>({-3, -2, -1, -1, -1, 1, 1, 1, 2}), -4,
                             is_3d_ ? 0 : 1);
  RandomImage image{std::move(name), std::move(type), channels_, is_planar_, last_scale_};
  if (mixes_channels_ && dice_.chance(2)) image.channels = dice_.between(1, 3);
  if (mixes_channels_ && dice_.chance(6)) image.is_planar = !is_planar_;
  return image;
}

}  // namespace stenciltune::core
