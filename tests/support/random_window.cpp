#include "support/random_window.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <vector>

namespace stenciltune::core {
namespace {

using Text = std::string;

class WideStencilWriter {
 public:
  explicit WideStencilWriter(Dice& dice)
      : dice_(dice), is_3d_(dice.chance(4)), is_huge_(dice.chance(12)) {}

  Text text() {
    const auto type = any_type();
    const int channels = dice_.chance(3) ? dice_.between(2, 5) : 1;
    const auto* layout = dice_.chance(5) ? R"(, "Layout": "planar")" : "";
    const bool feeds = dice_.chance(5);
    const bool is_scaled = !feeds && dice_.chance(10);
    const auto other_type = any_type();
    const auto own_border = dice_.chance(3) ? R"(, "Border": )" + border(false) : "";
    const auto common_border = border(!is_scaled);
    const int border_value = dice_.between(0, 1) * dice_.between(1, 100);
    const auto stage = dice_.pick<Text>({"a(0, 0) * 2", "a(0, 0) > b(0, 0)", "a(1, 0) - b(0, -1)",
                                         "int(b(0, 0)) % 7", "b[0](0, 0)"});
    const auto result = expression();
    const auto output_type = feeds ? type : any_type();
    const auto output_shape =
        feeds ? R"(, "Feeds": "a")" + Text(layout)
              : (is_scaled ? dice_.pick<Text>({R"(, "Scale": 0.5)", R"(, "Scale": 2)"}) : layout);
    const auto* reductions =
        dice_.chance(10)
            ? R"json("Reductions": [{"Name": "r", "Op": "max", "Expression": "a(0, 0)"}], )json"
            : "";
    return fmt::format(
        R"json({{"Stencil": {{"Channels": {}, "Border": {}, "BorderValue": {},
  "Inputs": [{{"Name": "a", "Type": "{}"{}}}, {{"Name": "b", "Type": "{}"{}}}],
  "Arguments": [{}], {}"Stages": [{{"Name": "s", "Expression": "{}"}}],
  "Outputs": [{{"Name": "c", "Type": "{}", "Expression": "{}"{}}}]}}}})json",
        channels, common_border, border_value, type, layout, other_type, own_border,
        fmt::join(arguments_, ", "), reductions, stage, output_type, result, output_shape);
  }

 private:
  Text any_type() {
    if (dice_.chance(2)) return dice_.pick<Text>({"uint8", "uint16", "float"});
    return dice_.pick<Text>(
        {"uint8", "int8", "uint16", "int16", "int32", "uint32", "half", "float", "double", "bool"});
  }

  Text side() {
    return dice_.pick<Text>({"\"replicate\"", "\"reflect\"", "\"reflect101\"", "\"constant\""});
  }

  Text axis_border(bool may_be_interior) {
    if (may_be_interior && dice_.chance(12)) return "\"interior\"";
    return dice_.chance(5) ? "\"wrap\"" : side();
  }

  Text border(bool may_be_interior) {
    if (!dice_.chance(3)) return axis_border(may_be_interior);
    std::vector<Text> axes(is_3d_ ? 3 : 2);
    for (auto& axis : axes) {
      axis = dice_.chance(3) ? "[" + side() : axis_border(may_be_interior);
      if (axis[0] == '[') axis += ", " + side() + "]";
    }
    return fmt::format("[{}]", fmt::join(axes, ", "));
  }

  /// One axis is long. `most` limits all together.
  std::vector<int> extents(int longest, int most) {
    std::vector<int> all(is_3d_ ? 3 : 2);
    const auto first = dice_.between(0, static_cast<int>(all.size()) - 1);
    for (std::size_t i = 0; i < all.size(); ++i) {
      int& extent = all[(first + i) % all.size()];
      extent = i > 0 && dice_.chance(5)
                   ? 1
                   : dice_.between(i == 0 ? 17 : 1, std::max(1, std::min(longest, most)));
      most /= extent;
    }
    return all;
  }

  Text image() { return dice_.pick<Text>({"a", "a", "a", "s", "b", "a[0]"}); }

  Text term() {
    const auto form = dice_.pick<Text>({"a(i, j{0})", "s(i, j{0})", "a(i, j{0}) * b(i, j{0})",
                                        "abs(a(i, j{0}) - b(i - 3, j + 1{0}))", "-a(i, j{0})",
                                        "a(i, j{0}) + b[0](i, j{0})"});
    return fmt::format(fmt::runtime(form), is_3d_ ? ", k" : "");
  }

  /// The outermost first, which is mostly that of the last axis.
  std::vector<Text> loops_over(const std::vector<int>& size) {
    std::vector<Text> loops;
    for (auto axis = size.size(); axis-- > 0;) {
      const int first = -size[axis] / 2 + (dice_.chance(4) ? dice_.between(-12, 12) : 0);
      loops.push_back(
          fmt::format(" for {} in range({}, {})", "ijk"[axis], first, first + size[axis]));
    }
    if (dice_.chance(3)) std::ranges::reverse(loops);
    return loops;
  }

  /// With weights in its items, a call for each axis, or more items than one window's.
  Text spelt_out() {
    const auto fold = dice_.pick<Text>({"sum", "sum", "min", "max"});
    if (dice_.chance(3)) {
      const auto list = cells();
      if (fold == "sum" && dice_.chance(2)) return "sum(" + list + ", 5)";
      return fold + "(" + list + " + " + (dice_.chance(2) ? cells() : "[3, a(0, 0)]") + ")";
    }
    const auto size = extents(30, 600);
    const auto loops = loops_over(size);
    const bool is_nested = dice_.chance(2);
    if (!is_nested && dice_.chance(2)) {
      const int count = std::accumulate(size.begin(), size.end(), 1, std::multiplies());
      const auto factors = weights({count});
      return fmt::format("sum(f[n] * v[n] for f in [{}] for v in [[{}{}]] for n in range({}))",
                         factors, term(), fmt::join(loops, ""), count);
    }
    const auto weighed = [&](const Text& item, char index) {
      if (fold != "sum" || dice_.chance(3)) return item;
      const auto form = dice_.pick<Text>({"({1} % 5 - 1) * ({0})", "({0}) * (({1} + 2) / 7)"});
      return fmt::format(fmt::runtime(form), item, index);
    };
    auto text = term();
    if (!is_nested) return fmt::format("{}({}{})", fold, weighed(text, 'i'), fmt::join(loops, ""));
    for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop)
      text = fmt::format("{}({}{})", fold, weighed(text, (*loop)[5]), *loop);
    return text;
  }

  Text cells() {
    const auto size = is_huge_ ? extents(300, 20'000) : extents(40, 900);
    if (!dice_.chance(2)) {
      const auto window = fmt::format("window({}, {})", image(), fmt::join(size, ", "));
      return dice_.chance(4) ? "[v * v for v in " + window + "]" : window;
    }
    const auto item = term();
    const auto loops = fmt::format("{}", fmt::join(loops_over(size), ""));
    const auto mask = dice_.pick<Text>(
        {"", " if i * i + j * j <= 150", " if (i + 2 * j) % 7 < 5", " if abs(i) + abs(j) > 4"});
    if (!dice_.chance(4)) return "[" + item + loops + mask + "]";
    const auto* offsets = size.size() == 3 ? "i, j, k" : "i, j";
    return fmt::format("[{0} for {1} in [({1}){2}{3}]]", item, offsets, loops, mask);
  }

  /// Nested as deep as `size` is long, with x innermost.
  Text weights(const std::vector<int>& size) {
    const bool is_given = dice_.chance(3);
    auto list = dice_.pick<Text>({"(i * 5 + j + 2 * k) % 7 - 2", "1 / (1 + i + j + k)", "1",
                                  "(i - 8) / 16", "(i + j + k) % 3 // 2 * 3"});
    const bool is_real = list.find(" / ") != Text::npos;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      list = fmt::format("[{} for {} in range({})]{}", list, "ijk"[axis],
                         axis < size.size() ? size[axis] : 1, axis < size.size() ? "" : "[0]");
    }
    if (!is_given) return list;
    const auto name = fmt::format("w{}", arguments_.size());
    arguments_.push_back(fmt::format(R"({{"Name": "{}", "Type": "{}", "Value": "{}"}})", name,
                                     is_real ? "float" : "int8", list));
    return name;
  }

  Text window() {
    const int kind = dice_.between(0, 9);
    if (kind > 7) return spelt_out();
    if (kind < 5) {
      const auto list = cells();
      if (kind == 4) return fmt::format("sorted({})[{}]", list, dice_.between(-17, 16));
      return std::array<Text, 4>{"sum", dice_.pick<Text>({"min", "max"}), "sum", "median"}[kind] +
             "(" + list + ")";
    }
    const auto source = image();
    if (kind == 5) return fmt::format("correlate({}, {})", source, weights(extents(40, 900)));
    std::vector<Text> lines;
    for (const int taps : is_huge_ ? extents(1025, 200'000) : extents(70, 70'000))
      lines.push_back(weights({taps}));
    return fmt::format("separable({}, {})", source, fmt::join(lines, ", "));
  }

  Text expression() {
    const auto first = window();
    if (dice_.chance(6)) return first + " - " + window();
    return first + dice_.pick<Text>({"", "", " // 7", " / 3", " - a(0, 0)", " + b(1, -1) + x % 3",
                                     " > s(0, 0)", " * (channel + 1)"});
  }

  Dice& dice_;
  bool is_3d_;
  bool is_huge_;
  std::vector<Text> arguments_;
};

}  // namespace

std::string random_wide_stencil(Dice& dice) { return WideStencilWriter(dice).text(); }

}  // namespace stenciltune::core
