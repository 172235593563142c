#include "support/random_stencil.hpp"

#include <algorithm>

#include <functional>
#include "base/error.hpp"
#include "base/text.hpp"
#include "support/random_shapes.hpp"

namespace stenciltune::core {
namespace {

class StencilMaker {
 public:
  StencilMaker(Dice& dice, StencilKind kind)
      : dice_(dice),
        has_stages_(kind.has_stages),
        has_shapes_(kind.has_shapes),
        has_wide_inputs_(kind.suits_shared_queue),
        is_3d_(kind.is_solver_in_3d || kind.suits_shared_queue || chance(5)),
        has_feeds_(kind.is_solver_in_3d || chance(3)),
        shapes_(dice, has_shapes_, is_3d_) {}

  std::string text() {
    const Words members{borders(), inputs(),  tables(),     arguments(), lets(),
                        stages(),  outputs(), reductions(), options()};
    return R"({"Stencil": {)" + join(members, ",\n  ") + "}}";
  }

 private:
  int between(int least, int most) { return dice_.between(least, most); }
  bool chance(int one_in) { return dice_.chance(one_in); }
  std::string pick(const Words& choices) { return dice_.pick(choices); }
  static std::string list(const char* key, const Words& items) {
    return fmt::format(R"("{}": [{}])", key, join(items, ", "));
  }

  std::string any_type() {
    return pick({"uint8", "uint8", "uint8", "int8", "uint16", "int16", "int32", "half", "float",
                 "float", "double", "uint8", "float", "bool", "uint32", "bfloat16"});
  }
  std::string like_the_first_type() { return chance(3) ? any_type() : images_[0].type; }

  std::string inputs() {
    Words items;
    for (int count = dice_.pick<int>({1, 1, has_shapes_ ? 2 : 1, 2, 2, 3}); count > 0; --count) {
      auto type = items.empty() ? any_type() : like_the_first_type();
      if (has_wide_inputs_) type = pick({"float", "float", "double", "int32", "uint32"});
      images_.push_back(shapes_.input(fmt::format("in{}", items.size()), type, items.empty()));
      items.push_back("{" + images_.back().keys(true) + own_borders() + "}");
    }
    inputs_ = images_;
    return list("Inputs", items);
  }

  std::string tables() {
    if (!has_shapes_) return list("Tables", {});
    const auto type = any_type();
    return list("Tables", {fmt::format(R"({{"Name": "t", "Type": "{}", "Length": {}}})", type,
                                       dice_.pick<int>({1, 7, 256}))});
  }

  /// One expression for all of an image's channels, or now and then a list.
  std::string expression_for(const RandomImage& image, const std::function<std::string()>& make) {
    if (channels_ != image.channels && shapes_.mixes_channels()) shared_.clear();
    channels_ = image.channels;
    if (!shapes_.mixes_channels() || image.channels > 4 || chance(2)) return make();
    Words items(image.channels);
    for (auto& item : items) item = make();
    return "[" + join(items, ", ") + "]";
  }

  std::string numbers(int count, int least, int most, const char* fraction = "") {
    Words items(count);
    for (auto& item : items) item = std::to_string(between(least, most)) + fraction;
    return "[" + join(items, ", ") + "]";
  }

  /// Integer weights `k`, real ones `g` and a scalar `s`.
  std::string arguments() {
    const auto argument = [](const char* name, const Words& parts) {
      return fmt::format(R"({{"Name": "{}", "Type": "{}", "Value": {}{}}})", name, parts[0],
                         parts[1], parts[2]);
    };
    const int least = between(-5, 0);
    const int width = chance(6) ? between(9, 11) : 3;
    const Words rows{numbers(width, least, 5), numbers(width, least, 5)};
    return list(
        "Arguments",
        {argument("k", {pick({"int8", "int16", "int32"}), "[" + join(rows, ", ") + "]",
                        fmt::format(R"(, "Range": [{}, 5])", least)}),
         argument("g", {pick({"half", "float", "double"}), numbers(width, -2, 1, ".3"), ""}),
         argument("s", {any_type(), std::to_string(between(0, 9)),
                        chance(2) ? R"(, "Range": [0, 9])" : ""})});
  }

  std::string lets() {
    Words items;
    for (int count = chance(2) ? 0 : between(1, 3); count > 0; --count) {
      const auto name = fmt::format("v{}", items.size());
      items.push_back(
          fmt::format(R"({{"Name": "{}", "Expression": "{}"}})", name, expression(between(0, 1))));
      shared_.push_back(name);
    }
    return list("Let", items);
  }

  /// Some depend on their own cell alone, so that they share a level or can be inlined.
  std::string stages() {
    Words items;
    for (int count = has_stages_ ? between(1, 5) : 0; count > 0; --count) {
      const auto stage = shapes_.computed(fmt::format("stage{}", items.size()),
                                          chance(2) ? "" : like_the_first_type());
      const auto value = expression_for(stage, [&] {
        const Words sources{image(), image()};
        if (!chance(4)) return expression(chance(3) ? 1 : 0);
        return fmt::format(fmt::runtime(pick({"{}(0, 0) * {}(0, 0)", "{}(0, 0) - {}(0, 0) + y",
                                              "max({}(0, 0), {}(0, 0)) + 1"})),
                           sources[0], sources[1]);
      });
      images_.push_back(stage);
      items.push_back(
          fmt::format(R"({{{}, "Expression": "{}"{}}})", stage.keys(false), value, own_borders()));
      if (chance(2)) shared_.clear();
    }
    if (chance(2)) std::reverse(items.begin(), items.end());
    return list("Stages", items);
  }

  /// An output may be a term of a later one or of an earlier one, or just a copy of an image.
  std::string outputs() {
    const auto first_fed = static_cast<std::size_t>(between(0, 2));
    Words items;
    for (int count = dice_.pick<int>({1, 1, 1, 2, 2, 3}); count > 0; --count) {
      const auto& fed = inputs_[(first_fed + items.size()) % inputs_.size()];
      const bool feeds = has_feeds_ && items.size() < inputs_.size() && fed.axes.empty() &&
                         (items.empty() || !chance(4));
      auto output = feeds ? fed : shapes_.computed("", like_the_first_type());
      const auto copied = dice_.pick(images_);
      const bool copies = !items.empty() && chance(2) && copied.channels == output.channels;
      if (copies && !feeds && !copied.type.empty()) output.type = copied.type;
      output.name = fmt::format("out{}", items.size());
      const auto value = copies ? copied.name + "(0, 0)" : expression_for(output, [&] {
        const auto own = "(" + expression(between(0, has_stages_ || has_shapes_ ? 1 : 2)) + ")";
        shared_.push_back(own);
        return is_3d_ && items.empty() ? own + " + in0[0](0, 0, 0)" : own;
      });
      items.push_back(fmt::format(R"({{{}, "Expression": "{}"{}}})", output.keys(true), value,
                                  feeds ? fmt::format(R"(, "Feeds": "{}")", fed.name) : ""));
    }
    if (chance(2)) std::reverse(items.begin(), items.end());
    return list("Outputs", items);
  }

  std::string reductions() {
    Words items;
    for (int count = has_shapes_ && chance(3) ? between(1, 2) : 0; count > 0; --count) {
      const Words parts{
          pick({"sum", "sum", "min", "max"}),
          expression_for({"", "", shapes_.channels()}, [&] { return expression(between(0, 1)); })};
      items.push_back(fmt::format(R"({{"Name": "total{}", "Op": "{}", "Expression": "{}"}})",
                                  items.size(), parts[0], parts[1]));
    }
    return list("Reductions", items);
  }

  /// A bool has only the first two.
  int any_border_value() { return between(0, chance(3) ? 1 : 100); }

  std::string sides() {
    const Words choices{"constant", "replicate", "reflect", "reflect101"};
    const Words pair{pick(choices), pick(choices)};
    return chance(3) ? fmt::format(R"(["{}", "{}"])", pair[0], pair[1]) : '"' + pair[0] + '"';
  }

  std::string borders() {
    Words items(is_3d_ ? 3 : 2);
    for (auto& item : items)
      item = pick({R"("wrap")", shapes_.has_scales() ? sides() : R"("interior")", sides(), sides(),
                   sides(), sides()});
    if (chance(3)) std::fill(items.begin(), items.end(), std::string(items[0]));
    for (const auto& item : items) {
      is_interior_.push_back(item == R"("interior")");
      wraps_.push_back(item == R"("wrap")");
    }
    return list("Border", items);
  }

  /// Kernels fuse only where all images wrap or none does, so most keep to that.
  std::string own_borders() {
    if (!chance(3)) return "";
    Words items(is_interior_.size());
    for (std::size_t axis = 0; axis < items.size(); ++axis) {
      items[axis] = wraps_[axis] != chance(8) ? R"("wrap")" : sides();
      if (is_interior_[axis]) items[axis] = R"("interior")";
    }
    return fmt::format(R"(, {}, "BorderValue": {})", list("Border", items), any_border_value());
  }

  std::string options() {
    const int border_value = any_border_value();
    return fmt::format(R"("Channels": {}, "BorderValue": {}{})", shapes_.channels(), border_value,
                       pick({R"(, "ComputeType": "float")", R"(, "ComputeType": "double")", "", "",
                             "", "", "", "", "", ""}));
  }

  /// Often the latest stage, so that chains form.
  std::string image() {
    const auto source = has_stages_ && !chance(3) ? images_.back() : dice_.pick(images_);
    if (source.channels == 1 || (source.channels == channels_ && !(has_shapes_ && chance(8))))
      return source.name;
    if (chance(8)) return fmt::format("{}[(channel + 1) % {}]", source.name, source.channels);
    return fmt::format("{}[{}]", source.name, between(0, source.channels - 1));
  }

  /// What is looked up by the data, or depends on the channel or on a cell's parity.
  std::string shaped_leaf(const std::string& source) {
    const auto index = fmt::format(fmt::runtime(pick({"int({}(0, 0))", "int({}(1, 0)) % 9 - 1",
                                                      "x - 2", "y", "step", "channel"})),
                                   source);
    const Words others{image(), image()};
    return fmt::format(
        fmt::runtime(pick({"t[{0}]", "t[{0}]", "[3, -1, 4, 1, 5][{0}]", "[0.5, 2, 7.25, 1][{0}]",
                           "k[1][{0}]", "g[{0}]", "k[{0}][2]", "[{1}(0, 0), {2}(0, 1), 3][{0}]",
                           "{1}(0, 0) + channel", "{1}(1, 0) if x % 2 else {2}(0, -1)",
                           "{1}(0, 0) * ((x + y) & 1)", "width + {1}(0, 0)"})),
        index, others[0], others[1]);
  }

  std::string weights(int depth, bool are_real) {
    const int length = between(1, is_3d_ ? 3 : 4);
    const auto inner = depth > 1 ? weights(depth - 1, are_real) : "";
    Words items(length);
    for (auto& item : items) {
      item = depth > 1 ? inner
                       : fmt::format("{}{}", between(chance(2) ? 0 : -3, 4), are_real ? ".3" : "");
      if (depth > 1 && chance(2)) item = replace_all(item, "1", std::to_string(between(0, 3)));
    }
    return "[" + join(items, ", ") + "]";
  }

  std::string window(bool is_odd) {
    const auto extent = [&](int most) {
      return is_odd ? between(0, most / 2) * 2 + 1 : between(1, most);
    };
    const Words extents{std::to_string(extent(is_3d_ ? 3 : 5)),
                        std::to_string(extent(is_3d_ ? 3 : 5))};
    return fmt::format("window({}, {}{})", image(), join(extents, ", "), is_3d_ ? ", 3" : "");
  }

  /// Enough of them to be shared between slices, though they are more than reads.
  std::string fold_of_terms(const std::string& source) {
    const Words parts{pick({"sum", "sum", "min", "max"}),
                      pick({"{0}(i, j) ** 2", "abs({0}(i, j) - {1}(i + 1, j - 1))",
                            "-abs({0}(i, j))", "({0}(i, j) > {1}(0, 0)) * (i - 1)"}),
                      image()};
    return fmt::format("{}({} for j in range(-1, {}) for i in range(-2, 1))", parts[0],
                       fmt::format(fmt::runtime(parts[1]), source, parts[2]), between(2, 3));
  }

  /// Its arms are uneven, and need not meet in one slice.
  std::string star(const std::string& source) {
    const std::vector<int> reach{between(-4, 0), between(0, 4),  between(-3, 0),
                                 between(0, 3),  between(-1, 1), between(-2, 2)};
    const auto* form =
        is_3d_ ? "{0}(0, 0, {1}) + {0}(0, 0, {2}) + {0}({3}, 0, {5}) + {0}({4}, {6}, {5})"
               : "{0}(0, {1}) + {0}(0, {2}) + {0}({3}, {5}) + {0}({4}, {5})";
    return fmt::format(fmt::runtime(form), source, reach[0], reach[1], reach[2], reach[3], reach[4],
                       reach[5]);
  }

  /// Long enough for the plain kernel to roll it into a loop.
  std::string long_row(const std::string& source) {
    const int count = between(9, 12);
    if (chance(2))
      return fmt::format("{}(window({}, {}, 1))", pick({"sum", "min", "max"}), source, count);
    return fmt::format("correlate({}, {})", source, numbers(count, 1, 4, chance(2) ? ".3" : ""));
  }

  std::string leaf() {
    if (!shared_.empty() && chance(2)) return pick(shared_);
    const auto source = image();
    if (has_shapes_ && chance(4)) return "(" + shaped_leaf(source) + ")";
    switch (between(0, 13)) {
      case 0: return fmt::format("correlate({}, {})", source, weights(is_3d_ ? 3 : 2, chance(4)));
      case 1: {
        const Words lists{weights(1, false), weights(1, chance(4))};
        return fmt::format("separable({}, {})", source, join(lists, ", "));
      }
      case 2: return fmt::format("correlate({}, {})", source, chance(2) ? "k" : "[g, g]");
      case 3: return chance(3) ? fold_of_terms(source) : "sum(" + window(false) + ")";
      case 4: {
        const Words parts{pick({"min", "max"}), window(false)};
        return fmt::format("{}({})", parts[0], parts[1]);
      }
      case 5:
        return chance(4) ? "sorted(" + window(false) + pick({")[0]", ")[1]", ")[-2]"})
                         : "median(" + window(!chance(4)) + ")";
      case 6:
        return pick({"x % 7", "y", "z + step", "width - height + depth", "3", "0.5", "k[1][2]",
                     "g[2]", "s"});
      case 7:
      case 8: return star(source);
      case 9: return chance(2) ? long_row(source) : "s";
      default: {
        const Words offsets{std::to_string(between(-3, 3)), std::to_string(between(-2, 2)),
                            std::to_string(between(-2, 1))};
        return fmt::format("{}({}, {}{})", source, offsets[0], offsets[1],
                           is_3d_ ? ", " + offsets[2] : "");
      }
    }
  }

  std::string expression(int depth) {
    if (depth == 0) return leaf();
    const auto form = pick(Words{"({0}) + ({1})",
                                 "({0}) - ({1})",
                                 "({0}) * ({1})",
                                 "({0}) / ({1})",
                                 "({0}) // ({1})",
                                 "({0}) % ({1})",
                                 "({0}) // 9",
                                 "({0}) % 5",
                                 "({0}) >> 4",
                                 "({0}) >> 8",
                                 "({0}) << 2",
                                 "({0}) & ({1})",
                                 "({0}) | ({1})",
                                 "({0}) ^ ({1})",
                                 "-({0})",
                                 "~({0})",
                                 "abs({0})",
                                 "3 * ({0}) + ({1})",
                                 "min({0}, {1})",
                                 "min({0}, -({1}), {2})",
                                 "max({0}, {1}, {2})",
                                 "clamp({0}, 10, 200)",
                                 "({0}) if ({1}) > ({2}) else 7",
                                 "({0}) <= ({1}) != ({2})",
                                 "({0}) and not ({1}) or ({2})",
                                 "({0}) ** 2",
                                 "sqrt({0})",
                                 "exp(({0}) / 100)",
                                 "log({0})",
                                 "floor({0})",
                                 "round(({0}) / 2)",
                                 "fma({0}, {1}, {2})",
                                 "median({0}, {1}, {2})",
                                 "sin({0})",
                                 "cos({0})",
                                 "tanh(({0}) / 50)",
                                 "atan2({0}, {1})",
                                 "trunc(({0}) / 3)",
                                 "int({0})",
                                 "pi if isnan({0}) else ({1})",
                                 "min(inf, {0})"});
    const Words parts{expression(depth - 1), expression(depth - 1), leaf()};
    auto value = fmt::format(fmt::runtime(form), parts[0], parts[1], parts[2]);
    if (chance(4)) shared_.push_back("(" + value + ")");
    return value;
  }

  Dice& dice_;
  bool has_stages_;
  bool has_shapes_;
  bool has_wide_inputs_;
  bool is_3d_;
  bool has_feeds_;
  RandomShapes shapes_;
  int channels_ = shapes_.channels();  ///< Of the image whose expression is being made.
  std::vector<bool> is_interior_;      ///< By axis, as is the next.
  std::vector<bool> wraps_;
  std::vector<RandomImage> inputs_;
  std::vector<RandomImage> images_;  ///< That can be read so far.
  Words shared_;                     ///< Values that later expressions use again.
};

}  // namespace

std::string random_stencil(Dice& dice, StencilKind kind) { return StencilMaker(dice, kind).text(); }

}  // namespace stenciltune::core
