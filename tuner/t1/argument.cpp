#include "t1/argument.hpp"

#include "base/names.hpp"

namespace stenciltune::core {
namespace {

using Memory = UserArgument::Memory;

constexpr std::int64_t max_array_bytes = std::int64_t{1} << 48;

Memory read_memory(const Field& field) {
  constexpr Names<Memory, 4> names{{{"scalar", Memory::scalar},
                                    {"vector", Memory::vector},
                                    {"local", Memory::local},
                                    {"symbol", Memory::symbol}}};
  const auto given = field.find("MemoryType");
  if (!given) return field.find("Size") ? Memory::vector : Memory::scalar;
  return given->within([&] { return parse_name(names, given->text(), "memory type"); });
}

std::optional<Role> read_role(const Field& field) {
  constexpr Names<Role, 3> names{
      {{"readonly", Role::input}, {"writeonly", Role::output}, {"readwrite", Role::output}}};
  std::optional<Role> role;
  if (const auto access = field.find("AccessType"))
    role = access->within([&] { return parse_name(names, access->text(), "access type"); });
  const auto output = field.find("Output");
  if (!output) return role;
  if (output->is_text() ? output->real() != 0 : output->literal().truth()) return Role::output;
  return role == Role::input ? Role::input : Role::scratch;
}

UserArgument read_argument(const Field& field, std::size_t index,
                           const std::vector<Parameter>& parameters, const Path& folder) {
  constexpr std::uint64_t first_seed = std::uint64_t{1} << 40;  // Apart from those people choose.
  const auto name = field.find("Name");
  const auto type = read_argument_type(field);
  UserArgument argument{
      field, name ? std::string(trim(name->text())) : fmt::format("#{}", index + 1), type,
      read_memory(field), ArgumentData(field, type, parameters, folder, first_seed + index)};
  const auto kind = field.find("MemType");
  argument.is_constant =
      argument.memory == Memory::symbol || (kind && lower_case(trim(kind->text())) == "constant");
  if (argument.is_constant && !is_identifier(argument.name))
    field.reject("constant memory needs the Name of its __constant__ variable");
  argument.role = argument.is_constant ? read_role(field).value_or(Role::input) : read_role(field);

  const bool needs_size = argument.memory == Memory::local ||
                          (argument.memory == Memory::vector && !argument.data.elements_in_file());
  if (needs_size || (argument.memory != Memory::scalar && field.find("Size")))
    argument.size.emplace(field.at("Size"), parameters);
  if (argument.has_buffer()) {
    if (argument.size) argument.size->expect_untuned("an array's size");
    if (const auto& value = argument.data.formula()) value->expect_untuned("an array's content");
  } else if (argument.memory == Memory::scalar && !field.find("FillValue") &&
             !field.find("FillType")) {
    field.reject("a scalar needs a FillValue");
  }
  return argument;
}

}  // namespace

std::int64_t UserArgument::elements(const Extents& extents,
                                    const Configuration& configuration) const {
  if (!size) return memory == Memory::scalar ? 1 : data.elements_in_file().value_or(1);
  const auto count = size->whole(memory == Memory::local ? 0 : 1, extents, configuration);
  if (count > max_array_bytes / type.bytes()) size->field().reject("it is past 2^48 bytes");
  return count;
}

Buffer UserArgument::buffer(const Extents& extents) const {
  const auto count = elements(extents);
  const UserArray array{type.format, data.fill(extents), {}, {}, is_constant ? name : ""};
  return {.name = name,
          .bytes = static_cast<std::uint64_t>(count * type.bytes()),
          .contents = array.start.kind == Fill::Kind::none ? data.bytes(count, extents) : "",
          .user = array};
}

std::vector<UserArgument> read_arguments(const Field& specification,
                                         const std::vector<Parameter>& parameters,
                                         const Path& folder) {
  std::vector<UserArgument> arguments;
  for (const auto& field : specification.items_at("Arguments"))
    arguments.push_back(read_argument(field, arguments.size(), parameters, folder));
  return arguments;
}

void pass_arguments(const std::vector<UserArgument>& arguments, const Extents& extents,
                    const Configuration& configuration, Launch& launch) {
  std::uint32_t buffer = 0;
  for (const auto& argument : arguments) {
    if (argument.memory == Memory::scalar)
      launch.arguments.push_back({argument.data.bytes(1, extents, configuration)});
    if (argument.memory == Memory::vector)
      launch.arguments.push_back({std::string(sizeof(std::uint64_t), '\0'), {{0, buffer}}});
    if (argument.has_buffer()) ++buffer;
  }
}

}  // namespace stenciltune::core
