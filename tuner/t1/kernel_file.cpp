#include "t1/kernel_file.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "t1/identifiers.hpp"
#include "t1/launch_shape.hpp"
#include "t1/paths.hpp"
#include "t1/standard_headers.hpp"

namespace stenciltune::core {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t max_source_bytes = 16 << 20;
constexpr std::array<const char*, 3> grid_size_names{"grid_size_x", "grid_size_y", "grid_size_z"};

std::string read_source(const Path& path) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  auto text = replace_all(read_file(path, max_source_bytes), "\r\n", "\n");
  if (text.find('\0') != std::string::npos)
    refuse("{}: is not text in UTF-8 or ASCII; save it as that", printable(path.string()));
  return text.starts_with(byte_order_mark) ? text.substr(byte_order_mark.size()) : text;
}

/// What stands in quotes or angle brackets on a line, if it is for the preprocessor.
std::string file_named_in(std::string_view line) {
  const auto start = line.find_first_of("\"<");
  if (!trim(line).starts_with('#') || start == std::string_view::npos) return {};
  return std::string(line.substr(start + 1, line.find_first_of("\">", start + 1) - start - 1));
}

std::string as_source(const ParameterValue& value) {
  if (const auto* truth = std::get_if<bool>(&value)) return *truth ? "1" : "0";
  const auto text = to_string(value);
  return std::holds_alternative<double>(value) && parse_integer(text) ? text + ".0" : text;
}

/// Leaves the lines empty, so that the others keep their numbers.
std::string without_unroll_pragma(const std::string& text, std::string_view factor) {
  auto lines = split(text, '\n');
  for (auto& line : lines) {
    const auto words = words_in(line);
    if (trim(line).starts_with('#') && words.size() >= 3 && words[0] == "pragma" &&
        words[1] == "unroll" && words[2] == factor)
      line.clear();
  }
  return join(lines, "\n");
}

/// With KTT's `KernelTypeNames` as its template arguments, unless it has its own.
std::string read_kernel_name(const Field& section) {
  std::string name(trim(section.at("KernelName").text()));
  std::vector<std::string> types;
  for (const auto& type : section.items_at("KernelTypeNames"))
    types.emplace_back(trim(type.text()));
  std::erase(types, "");
  if (!types.empty() && !name.ends_with('>')) name += "<" + join(types, ", ") + ">";
  if (name.empty() || printable(name) != name)
    section.at("KernelName").reject(quote(name) + " cannot be a kernel's name");
  return name;
}

std::set<std::string> read_omitted_macros(const Field& section,
                                          const std::vector<Parameter>& parameters) {
  std::vector<std::string> macros{"kernel_tuner"};
  for (const auto& names : {block_size_names, grid_size_names, problem_size_names})
    macros.insert(macros.end(), names.begin(), names.end());
  for (const auto& parameter : parameters) macros.push_back(parameter.name);
  std::set<std::string> omitted;
  for (const auto& field : section.items_at("OmitMacros")) {
    const auto& name = *omitted.emplace(trim(field.text())).first;
    if (std::find(macros.begin(), macros.end(), name) == macros.end())
      field.reject(fmt::format("there is no macro {}{}", quote(name), suggest(name, macros)));
  }
  return omitted;
}

bool fits_on_a_line(const std::string& text) {
  return printable(text) == text && !trim(text).ends_with('\\');
}

std::optional<std::map<std::string, Formula>> read_own_macros(
    const Field& specification, const std::vector<Parameter>& parameters) {
  const auto section = specification.find("Macros");
  if (!section) return std::nullopt;
  std::map<std::string, Formula> macros;
  for (const auto& [name, field] : section->members()) {
    if (!is_identifier(name)) field.reject(quote(name) + " cannot be a macro's name");
    macros.emplace(name, Formula(field, parameters));
  }
  return macros;
}

std::string macro_text(const Formula& formula, const Extents& extents,
                       const Configuration& configuration) {
  const auto value = formula.value(extents, configuration);
  auto text = as_source(formula.field().within([&] { return to_parameter_value(value); }));
  if (!fits_on_a_line(text))
    formula.field().reject(fmt::format("{} must fit on the line of a #define", quote(text)));
  return text;
}

}  // namespace

KernelFile::KernelFile(const Field& section, const Field& specification,
                       const std::vector<Parameter>& parameters, const Path& folder)
    : kernel_name_(read_kernel_name(section)),
      options_(
          read_compiler_options(section.find("CompilerOptions") ? section : specification, folder)),
      omitted_macros_(
          read_omitted_macros(section.find("OmitMacros") ? section : specification, parameters)),
      own_macros_(read_own_macros(specification, parameters)) {
  const auto file = (section.find("KernelFile") ? section : specification).at("KernelFile");
  auto all_text = code_ = join(options_.words, "\n") + "\n";
  file.within([&] {
    path_ = fs::absolute(find_file(file.text(), folder));
    for (const auto& header : options_.first_headers)
      text_ += fmt::format("#include \"{}\"\n#line 1\n", header);
    text_ += read_source(path_);
    auto& folders = options_.include_folders;
    folders.insert(folders.begin(), path_.parent_path());
    folders.push_back(folder);
    for (auto& each : folders) each = fs::absolute(each / ".").lexically_normal();
    scan(text_, path_.parent_path(), all_text);
  });
  for (const auto& parameter : parameters) {
    for (const auto& value : parameter.values) {
      const auto* text = std::get_if<std::string>(&value);
      if (text == nullptr) continue;
      if (!fits_on_a_line(*text))
        specification.reject(fmt::format("{} must fit on the line of a #define", quote(*text)));
      follow(file_named_in("#" + *text), path_.parent_path(), all_text);  // For `#include NAME`.
    }
  }
  for (const auto& option : std::vector(options_.words))
    follow(file_named_in("#" + option), path_.parent_path(), all_text);
  for (const auto& name : omitted_macros_) all_text += "\n#undef " + name;
  if (own_macros_) all_text += to_text(specification.at("Macros").json());
  version_ = content_hash(all_text);

  const std::set<std::string_view> integer_types{"int", "unsigned", "uint", "size_t", "auto"};
  std::string_view previous;
  for (const auto word : words_in(code_)) {
    words_.emplace(word);
    if (integer_types.contains(std::exchange(previous, word))) integer_variables_.emplace(word);
  }
}

void KernelFile::scan(const std::string& text, const Path& from, std::string& all_text) {
  all_text += content_hash(text);
  const auto code = without_comments(text);
  code_ += code + "\n";
  for (const auto& line : split(code, '\n')) follow(file_named_in(line), from, all_text);
}

void KernelFile::follow(const std::string& name, const Path& from, std::string& all_text) {
  if (name.empty()) return;
  if (needs_cpp17(name)) {
    for (const char* older : {"--std=c++03", "--std=c++11", "--std=c++14"})
      std::erase(options_.words, older);
  }
  auto folders = options_.include_folders;
  folders.insert(folders.begin(), from);
  for (const auto& folder : folders) {
    std::error_code error;
    const auto path = fs::canonical(folder / name, error);
    if (error || !fs::is_regular_file(path, error)) continue;
    // Both are read where two folders have the name, since <> and "" would choose differently.
    if (headers_.insert(path).second) scan(read_source(path), path.parent_path(), all_text);
  }
}

/// Only macros that the kernel uses are defined, so that sizes can share what was compiled. A
/// kernel for KTT, which defines none, may have a variable of the same name.
bool KernelFile::wants_macro(const std::string& name, const Extents& extents) const {
  const bool is_kernel_tuners = !extents.empty() && !name.starts_with("problem_size");
  return mentions(name) && (is_kernel_tuners || !integer_variables_.contains(name));
}

Source KernelFile::source(const Configuration& configuration, const Launch& launch,
                          const Extents& extents) const {
  std::map<std::string, std::string> macros;
  for (const auto& [name, value] : configuration) macros[name] = as_source(value);
  Source source{text_, replace_words(kernel_name_, macros), options_.words, path_.string()};
  const auto offer = [&](const char* name, std::int64_t value) {
    if (wants_macro(name, extents)) macros.emplace(name, std::to_string(value));
  };
  offer("kernel_tuner", 1);
  for (std::size_t axis = 0; axis < launch.grid.size(); ++axis) {
    offer(block_size_names[axis], launch.block[axis]);
    offer(grid_size_names[axis], launch.grid[axis]);
    if (!extents.empty())
      offer(problem_size_names[axis], axis < extents.size() ? extents[axis] : 1);
  }
  if (own_macros_) {
    for (const auto& [name, formula] : *own_macros_)
      macros[name] = macro_text(formula, extents, configuration);
  }
  std::string definitions;
  for (const auto& [name, value] : macros) {
    if (omits_macro(name)) continue;
    definitions += is_unroll_factor(name) ? fmt::format("constexpr int {} = {};\n", name, value)
                                          : fmt::format("#define {} {}\n", name, value);
    if (is_unroll_factor(name) && value == "0")
      source.text = without_unroll_pragma(source.text, name);
  }
  source.text = definitions + "#line 1\n" + source.text + "\n";

  source.options.emplace_back("--device-as-default-execution-space");
  for (const auto& folders : {options_.include_folders, toolkit_include_folders()}) {
    for (const auto& folder : folders)
      source.options.push_back("--include-path=" + folder.string());
  }
  source.headers = standard_headers();
  for (const auto& header : headers_) source.headers->erase(header.filename().string());
  return source;
}

}  // namespace stenciltune::core
