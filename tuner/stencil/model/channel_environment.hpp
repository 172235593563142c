#pragma once

#include <variant>

#include "config/field.hpp"
#include "stencil/model/language.hpp"

namespace stenciltune::core {

/// Adds the name `channel`. It is a coordinate, so that one graph serves all channels. Where an
/// expression needs a constant of it, as in `src[2 - channel]`, that is evaluated for each channel.
class ChannelEnvironment : public StencilEnvironment {
 public:
  ChannelEnvironment(Stencil& stencil, int stage_count, WideWindows form)
      : StencilEnvironment(stencil, stage_count, form), stencil_(stencil) {}

  std::optional<Value> lookup(const std::string& name) override;
  std::vector<std::string> names() const override;

  void define_let(const std::string& name, const Field& expression);
  /// The results of an image's expression. It gives the image their count, and its channels unless
  /// it has its own.
  std::vector<NodeId> results_of(const Field& expression, ImageSpec& image);

 private:
  /// What a `Let` is in one channel. An error counts only where it is used.
  using Outcome = std::variant<Value, Error>;

  /// The items of a JSON list may be expressions too.
  Value evaluated(const Field& expression);
  Value evaluated_in(std::optional<int> channel, const Field& expression);
  /// The images of several channels that are read with no index.
  std::vector<const ImageSpec*> read_in_own_channel(const std::vector<NodeId>& results) const;
  void count_channels(const Value& value, ImageSpec& image);

  Stencil& stencil_;
  std::optional<int> channel_;  ///< Empty while it is a coordinate.
  bool has_used_channel_ = false;
  std::vector<Field> varying_lets_;  ///< Those that depend on the channel, in order.
  std::map<std::string, std::size_t> index_of_let_;
  std::map<std::optional<int>, std::vector<Outcome>> outcomes_;
};

}  // namespace stenciltune::core
