#include "stencil/model/channel_environment.hpp"

namespace stenciltune::core {

std::optional<Value> ChannelEnvironment::lookup(const std::string& name) {
  if (const auto let = index_of_let_.find(name);
      let != index_of_let_.end() && let->second < outcomes_[channel_].size()) {
    has_used_channel_ = true;
    const auto& outcome = outcomes_[channel_][let->second];
    if (const auto* error = std::get_if<Error>(&outcome)) throw Error(*error);
    return std::get<Value>(outcome);
  }
  auto value = StencilEnvironment::lookup(name);
  if (value || name != "channel") return value;
  has_used_channel_ = true;
  if (channel_) return std::int64_t{*channel_};
  return Symbol{stencil_.graph.coordinate(Coordinate::channel)};
}

std::vector<std::string> ChannelEnvironment::names() const {
  auto known = StencilEnvironment::names();
  known.emplace_back("channel");
  for (const auto& [name, index] : index_of_let_) known.push_back(name);
  return known;
}

Value ChannelEnvironment::evaluated(const Field& expression) {
  if (!expression.is_list()) return expression.evaluated(*this);
  Value::List items;
  for (const auto& item : expression.items()) items.push_back(evaluated(item));
  return expression.within([&] { return Value(std::move(items)); });
}

Value ChannelEnvironment::evaluated_in(std::optional<int> channel, const Field& expression) {
  channel_ = channel;
  for (auto& outcomes = outcomes_[channel]; outcomes.size() < varying_lets_.size();) {
    try {
      outcomes.emplace_back(evaluated(varying_lets_[outcomes.size()]));
    } catch (const Error& error) {
      outcomes.emplace_back(error);
    }
  }
  has_used_channel_ = false;
  return evaluated(expression);
}

void ChannelEnvironment::define_let(const std::string& name, const Field& expression) {
  try {
    auto value = evaluated_in(std::nullopt, expression);
    if (!has_used_channel_) return define(name, std::move(value));
  } catch (const Error&) {
    if (!has_used_channel_) throw;
  }
  index_of_let_[name] = varying_lets_.size();
  varying_lets_.push_back(expression);
}

std::vector<const ImageSpec*> ChannelEnvironment::read_in_own_channel(
    const std::vector<NodeId>& results) const {
  const auto graph = stencil_.graph.part_for(results);
  std::vector<const ImageSpec*> images;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph[id].op != Op::read || graph[id].channel != own_channel) continue;
    if (const auto& image = stencil_.image(graph[id].integer); image.channels > 1)
      images.push_back(&image);
  }
  return images;
}

void ChannelEnvironment::count_channels(const Value& value, ImageSpec& image) {
  if (value.is_list()) {
    const auto count = std::ssize(value.list());
    if (count < 1 || count > max_channels)
      refuse("a list gives an item to each channel, so it needs 1 to {} of them, not {}",
             max_channels, count);
    if (image.has_own_channels && count != image.channels)
      refuse("'{}' has {} channel(s), but this is a list of {}", image.name, image.channels, count);
    image.channels = static_cast<int>(count);
    image.has_own_channels = true;
  }
  if (image.has_own_channels) return;
  image.channels = stencil_.channels;
  for (const auto* source : read_in_own_channel({node_of(value)})) {
    image.channels = std::max(image.channels, source->channels);
    image.has_own_channels = image.has_own_channels || source->has_own_channels;
  }
}

std::vector<NodeId> ChannelEnvironment::results_of(const Field& expression, ImageSpec& image) {
  Value value;
  bool needs_constant = false;
  try {
    value = evaluated_in(std::nullopt, expression);
  } catch (const Error&) {
    if (!has_used_channel_) throw;
    needs_constant = true;
    value = evaluated_in(0, expression);
  }
  expression.within([&] { count_channels(value, image); });
  image.result_count = needs_constant || value.is_list() ? image.channels : 1;
  std::vector<NodeId> results;
  for (int channel = 0; channel < image.result_count; ++channel) {
    if (needs_constant && channel > 0) value = evaluated_in(channel, expression);
    expression.within([&] {
      results.push_back(node_of(value.is_list() ? item(value, std::int64_t{channel}) : value));
    });
  }
  for (const auto* source : read_in_own_channel(results)) {
    if (source->channels == image.channels) continue;
    expression.reject(
        fmt::format("'{0}' has {1} channel(s), but reads '{2}', which has {3}, with no index; say "
                    "which, as in {2}[0](0, 0)",
                    image.name, image.channels, source->name, source->channels));
  }
  return results;
}

}  // namespace stenciltune::core
