#include "stencil/model/read_stencil.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/names.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"
#include "config/stray_keys.hpp"
#include "expr/lexer.hpp"
#include "expr/parser.hpp"
#include "stencil/model/read_borders.hpp"
#include "stencil/model/read_shape.hpp"
#include "stencil/model/read_stage.hpp"
#include "stencil/model/window_stages.hpp"

namespace stenciltune::core {
namespace {

const std::vector<std::string> stencil_keys{
    "Inputs",      "Outputs", "Channels", "Constants",   "Arguments", "Let",    "Border",
    "BorderValue", "Steps",   "Sizes",    "ComputeType", "Stages",    "Tables", "Reductions"};

/// Other tools' sections may stand beside ours, but not a slip that would be ignored in silence.
void check_sections(const Field& root) {
  for (const auto& [key, section] : root.members()) {
    if (std::count(stencil_keys.begin(), stencil_keys.end(), key) > 0)
      section.reject("this key belongs inside the Stencil section");
    for (const auto* known : {"General", "ConfigurationSpace", "Search", "Budget"}) {
      if (is_misspelling(key, known))
        root.reject(fmt::format("unknown key {}; did you mean '{}'?", quote(key), known));
    }
  }
  for (const auto& [key, value] : root.at("Stencil").members()) {
    const auto home = key == "Expression" ? "in Stencil.Outputs" : home_of(key, root);
    if (home) value.reject("this key belongs " + *home);
  }
}

void check_only_numbers(const Value& value) {
  if (!value.is_list()) return static_cast<void>(value.real());
  for (const auto& item : value.list()) check_only_numbers(item);
}

template <class Named>
std::optional<int> index_by_name(const std::vector<Named>& items, const std::string& name,
                                 std::string& hint) {
  std::vector<std::string> names;
  for (const auto& item : items) {
    if (item.name == name) return static_cast<int>(names.size());
    names.push_back(item.name);
  }
  hint = suggest(name, names);
  return std::nullopt;
}

int stage_count(const Field& section) {
  const auto count = section.items_at("Stages").size();
  if (count > max_stages)
    section.at("Stages").reject(
        fmt::format("{} stages are past the limit of {}", count, max_stages));
  return static_cast<int>(count);
}

class StencilReader {
 public:
  StencilReader(Field section, const Overrides& overrides, WideWindows form)
      : section_(std::move(section)),
        overrides_(overrides),
        environment_(stencil_, stage_count(section_), form) {}

  bool has_met_long_list() const { return environment_.has_met_long_list(); }

  Stencil read() {
    section_.allow_keys(stencil_keys);
    read_counts();
    for (const auto& input : images("Inputs")) read_input(input);
    for (const auto& table : images("Tables")) read_table(table);
    read_constants();
    for (const auto& argument : section_.items_at("Arguments")) read_argument(argument);
    const auto stages = read_definitions();
    read_compute_type();
    for (const auto& output : images("Outputs")) read_output(output);
    for (const auto& reduction : images("Reductions")) read_reduction(reduction);
    stencil_.graph = stencil_.graph.pruned();
    section_.within([&] { environment_.check_node_count(stencil_.graph.size()); });
    read_input_borders();
    finish_stages(section_, stages, stencil_);
    stencil_.lists_stages = !stages.empty();
    drop_unused_stages(stencil_);
    section_.within([&] { make_stages_of_windows(stencil_); });
    stencil_.is_interior = read_interior_axes(section_, stencil_.dimensions);
    stencil_.margin = footprint_of(stencil_);
    finish_shapes(section_, stencil_);
    return std::move(stencil_);
  }

 private:
  std::vector<Field> images(const std::string& key) const {
    const bool is_needed =
        key == "Inputs" || (key == "Outputs" && section_.items_at("Reductions").empty());
    auto items = is_needed ? section_.at(key).items() : section_.items_at(key);
    if ((is_needed && items.empty()) || items.size() > max_images) {
      section_.at(key).reject(fmt::format("expected 1 to {} {}, not {}", max_images,
                                          key.ends_with("puts") ? "images" : "of them",
                                          items.size()));
    }
    return items;
  }

  std::string new_name(const Field& place, std::string_view given) {
    std::string name(trim(given));
    if (!is_identifier(name) || is_keyword(name)) {
      place.reject(quote(name) + " cannot be a name; use letters, digits and '_', and no keyword");
    }
    if (!names_.insert(name).second)
      place.reject(fmt::format("the name {} is used twice", quote(name)));
    return name;
  }
  std::string new_name(const Field& field) { return new_name(field, field.text()); }

  void add_input(ImageSpec input) {
    const auto type = stencil_.inputs.emplace_back(std::move(input)).type;
    environment_.define_last_image(is_real(type) ? Range{} : Range{lowest(type), highest(type)});
  }

  void read_input(const Field& field) {
    field.allow_keys(
        {"Name", "Type", "Border", "BorderValue", "Channels", "Layout", "Scale", "Axes"});
    ImageSpec input{.name = new_name(field.at("Name")),
                    .type = type_at(field.at("Type")),
                    .channels = stencil_.channels};
    read_shape(field, input);
    add_input(std::move(input));
  }

  void read_table(const Field& field) {
    field.allow_keys({"Name", "Type", "Length"});
    ImageSpec table{.name = new_name(field.at("Name")),
                    .type = type_at(field.at("Type")),
                    .has_own_channels = true,
                    .axes = {},
                    .table_length = field.at("Length").integer(1, host::max_table_length)};
    const auto given = overrides_.table_lengths.find(table.name);
    if (given != overrides_.table_lengths.end()) table.table_length = given->second;
    add_input(std::move(table));
  }

  /// Returns those of the stages, in their order.
  std::vector<Definition> read_definitions() {
    std::vector<Definition> listed;
    for (const auto& let : section_.items_at("Let")) {
      let.allow_keys({"Name", "Expression"});
      listed.push_back({new_name(let.at("Name")), let, false});
    }
    for (const auto& stage : section_.items_at("Stages")) {
      stage.allow_keys(
          {"Name", "Expression", "Type", "Border", "BorderValue", "Channels", "Scale"});
      listed.push_back({new_name(stage.at("Name")), stage, true});
    }
    for (const auto* key : {"Outputs", "Reductions"}) {
      for (const auto& output : images(key)) {
        if (const auto name = output.find("Name"))
          environment_.note_output(std::string(trim(name->text())));
      }
    }
    std::vector<Definition> stages;
    for (const auto& definition : in_order_of_use(listed)) {
      if (definition.is_stage) {
        definition.naming_it([&] { read_stage(section_, definition, stencil_, environment_); });
        stages.push_back(definition);
      } else {
        environment_.define_let(definition.name, definition.field.at("Expression"));
      }
    }
    return stages;
  }

  void read_constants() {
    const auto constants = section_.find("Constants");
    if (!constants) return;
    for (const auto& [name, field] : constants->members())
      unread_constants_.emplace(new_name(field, name), field);
    while (!unread_constants_.empty()) read_constant(unread_constants_.begin()->first, 0);
  }

  /// After those that it uses, since the keys of a JSON object have no order.
  void read_constant(const std::string& name, int depth) {
    const auto entry = unread_constants_.extract(name);
    if (entry.empty()) return;
    const auto& field = entry.mapped();
    constants_in_reading_.insert(entry.key());
    if (depth > max_expression_depth)
      field.reject(fmt::format("constants use each other deeper than the limit of {}",
                               max_expression_depth));
    if (field.is_text()) {
      for (const auto& used :
           field.within([&] { return free_names(parse_expression(field.text())); })) {
        if (constants_in_reading_.contains(used))
          field.reject(quote(used) + " is defined in terms of itself");
        read_constant(used, depth + 1);
      }
    }
    constants_in_reading_.erase(entry.key());
    const auto value = field.evaluated(environment_);
    field.within([&] {
      environment_.spend(value.full_length());
      check_only_numbers(value);
    });
    environment_.define(entry.key(), value);
  }

  void read_argument(const Field& field) {
    field.allow_keys({"Name", "Type", "Value", "Range"});
    Argument argument{new_name(field.at("Name")), type_at(field.at("Type")), {}, {}, {}};
    if (const auto range = field.find("Range")) {
      const auto ends = range->items();
      if (ends.size() != 2 || !(ends[0].real() <= ends[1].real()))
        range->reject("expected [lowest, highest]");
      argument.range = {ends[0].real(), ends[1].real()};
    }
    const auto value_field = field.at("Value");
    const auto value = value_field.evaluated(environment_);
    for (const Value* inner = &value; inner->is_list(); inner = inner->list().data()) {
      if (inner->list().empty()) value_field.reject("a list is empty");
      argument.shape.push_back(static_cast<int>(inner->list().size()));
    }
    value_field.within([&] { argument.assign(value); });
    argument_values_ += argument.values.size();
    if (argument_values_ > max_argument_values) {
      value_field.reject(
          fmt::format("the arguments are past the limit of {} values", max_argument_values));
    }
    stencil_.arguments.push_back(std::move(argument));
    value_field.within([&] { environment_.define_last_argument(); });
  }

  void add_output(ImageSpec output, std::vector<NodeId> results) {
    convert_results(stencil_.graph, results, output.type);
    stencil_.graph.results.insert(stencil_.graph.results.end(), results.begin(), results.end());
    stencil_.outputs.push_back(std::move(output));
  }

  void read_output(const Field& field) {
    field.allow_keys({"Name", "Type", "Expression", "Feeds", "Channels", "Layout", "Scale"});
    ImageSpec output{new_name(field.at("Name")), type_at(field.at("Type"))};
    read_shape(field, output);
    auto results = environment_.results_of(field.at("Expression"), output);
    if (const auto feeds = field.find("Feeds")) output.feeds = fed_input(*feeds, output);
    add_output(std::move(output), std::move(results));
  }

  void read_reduction(const Field& field) {
    constexpr Names<Reduction, 3> operations{
        {{"sum", Reduction::sum}, {"min", Reduction::min}, {"max", Reduction::max}}};
    field.allow_keys({"Name", "Op", "Expression"});
    const auto op = field.at("Op");
    ImageSpec reduction{
        .name = new_name(field.at("Name")), .type = ElementType::int64, .reduction = op.within([&] {
          return parse_name(operations, op.text(), "operation");
        })};
    auto results = environment_.results_of(field.at("Expression"), reduction);
    auto& graph = stencil_.graph;
    if (std::any_of(results.begin(), results.end(), [&](NodeId id) { return graph[id].is_real; })) {
      reduction.type = ElementType::float64;
      for (auto& id : results) id = graph.as_real(id);
    }
    add_output(std::move(reduction), std::move(results));
  }

  int fed_input(const Field& feeds, const ImageSpec& output) const {
    std::string hint;
    const auto index = index_by_name(stencil_.inputs, std::string(trim(feeds.text())), hint);
    if (!index) feeds.reject(fmt::format("there is no input {}{}", quote(feeds.text()), hint));
    const auto& input = stencil_.inputs[*index];
    check_feeds(feeds, output, input);
    for (const auto& other : stencil_.outputs) {
      if (other.feeds == index)
        feeds.reject(fmt::format("'{}' already feeds '{}'", other.name, input.name));
    }
    return *index;
  }

  void read_compute_type() {
    if (const auto field = section_.find("ComputeType")) {
      stencil_.compute_type = type_at(*field);
      if (!is_real(stencil_.compute_type) || size_of(stencil_.compute_type) < 4)
        field->reject("expected float or double");
      return;
    }
    for (const auto* key : {"Inputs", "Tables", "Stages", "Outputs"}) {
      for (const auto& image : section_.items_at(key)) {
        const auto type = image.find("Type");
        if (type && size_of(type_at(*type)) >= 4 && type_at(*type) != ElementType::float32)
          stencil_.compute_type = ElementType::float64;
      }
    }
  }

  void read_input_borders() {
    const auto fields = images("Inputs");
    for (std::size_t i = 0; i < fields.size(); ++i) {
      auto& input = stencil_.inputs[i];
      read_borders(section_, fields[i], stencil_.dimensions, input);
      const auto value = border_value_field(section_, fields[i]);
      if (value && input.has_constant_border() && !is_real(input.type) &&
          rounded_to(input.type, input.border_value) != input.border_value) {
        value->reject(fmt::format("{} is not a value of '{}', which is {}", input.border_value,
                                  input.name, to_string(input.type)));
      }
    }
  }

  void read_counts() {
    if (const auto channels = section_.find("Channels")) {
      stencil_.channels = static_cast<int>(channels->integer(1, max_channels));
    }
    stencil_.channels = overrides_.channels.value_or(stencil_.channels);
    if (stencil_.channels < 1 || stencil_.channels > max_channels)
      refuse("channels must be from 1 to {}, not {}", max_channels, stencil_.channels);
    if (const auto steps = section_.find("Steps")) {
      stencil_.steps = static_cast<int>(steps->integer(1, max_steps));
    }
    for (const auto& size : section_.items_at("Sizes")) {
      stencil_.sizes.push_back(size.within([&] { return parse_size(size.text()); }));
    }
  }

  Field section_;
  const Overrides& overrides_;
  Stencil stencil_;
  ChannelEnvironment environment_;
  std::set<std::string> names_;
  std::map<std::string, Field> unread_constants_;
  std::set<std::string> constants_in_reading_;
  std::size_t argument_values_ = 0;
};

void override_argument(Stencil& stencil, const std::string& name, const std::string& text) {
  std::string hint;
  const auto index = index_by_name(stencil.arguments, name, hint);
  if (!index) refuse("the stencil has no argument {}{}", quote(name), hint);
  const auto origin = "argument " + quote(name);
  const auto json = parse_json(text, origin);
  const Field field(json, origin);
  field.within([&] { stencil.arguments[*index].assign(field.literal()); });
}

Stencil with_overrides(Stencil stencil, const Field& section, const Overrides& overrides) {
  stencil.steps = overrides.steps.value_or(stencil.steps);
  stencil.first_step = overrides.first_step;
  check_steps(stencil.steps, stencil.first_step);
  if (stencil.steps > 1 && !stencil.has_feeds()) {
    section.reject(fmt::format("{} Steps need an output that Feeds an input", stencil.steps));
  }
  for (const auto& [name, text] : overrides.arguments) override_argument(stencil, name, text);
  return stencil;
}

}  // namespace

Stencil read_stencil(const Config& config, const Overrides& overrides) {
  const auto section = config.root().at("Stencil");
  check_sections(config.root());
  std::optional<Stencil> unrolled;
  StencilReader reader(section, overrides, WideWindows::unrolled);
  try {
    unrolled = with_overrides(reader.read(), section, overrides);
    if (!reader.has_met_long_list()) return std::move(*unrolled);
  } catch (const Error&) {
    if (!reader.has_met_long_list()) throw;
  }
  try {
    auto whole = with_overrides(StencilReader(section, overrides, WideWindows::whole).read(),
                                section, overrides);
    if (!unrolled) return whole;
    if (!has_wide_windows(whole)) return std::move(*unrolled);
    whole.unrolled = std::make_shared<const Stencil>(std::move(*unrolled));
    return whole;
  } catch (const Error&) {
    if (!unrolled) throw;
    return std::move(*unrolled);
  }
}

bool states_channels(const Config& config) {
  const auto section = config.root().at("Stencil");
  const auto has_count = [](const Field& field) { return field.find("Channels").has_value(); };
  return has_count(section) || std::ranges::all_of(section.items_at("Inputs"), has_count);
}

}  // namespace stenciltune::core
