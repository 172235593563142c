#include "config/stray_keys.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/spelling.hpp"
#include "base/text.hpp"

namespace stenciltune::core {
namespace {

using Keys = std::vector<std::string>;

/// An object in a config, or each one in a list.
struct Place {
  Keys path;
  Keys keys;           ///< Those that are read there.
  Keys harmless = {};  ///< Those that published files have there as well.
};

/// The `Stencil` section is not here, since its reader refuses stray keys.
const std::vector<Place> places{
    {{}, {"General", "ConfigurationSpace", "Search", "Budget", "Stencil", "KernelSpecification"}},
    {{"General"}, {"BenchmarkName"}},
    {{"ConfigurationSpace"}, {"TuningParameters", "Conditions"}},
    {{"ConfigurationSpace", "TuningParameters"}, {"Name", "Values", "Default"}},
    {{"ConfigurationSpace", "Conditions"}, {"Expression"}},
    {{"Search"}, {"Name"}},
    {{"Budget"}, {"Type", "BudgetValue"}},
    {{"KernelSpecification"},
     {"Language",        "KernelName",        "KernelTypeNames",   "KernelFile",
      "CompilerOptions", "OmitMacros",        "ProblemSize",       "GridDivX",
      "GridDivY",        "GridDivZ",          "GlobalSize",        "GlobalSizeType",
      "LocalSize",       "SharedMemory",      "Arguments",         "ReferenceArguments",
      "ReferenceKernel", "AbsoluteTolerance", "RelativeTolerance", "Fixed",
      "Macros",          "Validate"},
     {"BenchmarkName"}},
    {{"KernelSpecification", "Arguments"},
     {"Name", "Type", "TypeSize", "MemoryType", "MemType", "Size", "FillType", "FillValue",
      "RandomSeed", "DataSource", "AccessType", "Output", "AbsoluteTolerance", "RelativeTolerance",
      "Fixed"}},
    {{"KernelSpecification", "ReferenceArguments"},
     {"TargetName", "FillType", "FillValue", "RandomSeed", "DataSource", "ValidationMethod",
      "ValidationThreshold", "AbsoluteTolerance", "RelativeTolerance"},
     {"Size", "TypeSize", "MemoryType", "AccessType"}}};

/// Too common to tell where they were meant to be.
const Keys common_keys{"Name", "Type"};

bool has(const Keys& keys, const std::string& key) {
  return std::find(keys.begin(), keys.end(), key) != keys.end();
}

std::vector<Field> objects_at(const Field& root, const Keys& path) {
  std::vector<Field> objects{root};
  for (const auto& key : path) {
    std::vector<Field> inner;
    for (const auto& object : objects) {
      for (const auto& item : object.items_at(key)) {
        if (item.is_object()) inner.push_back(item);
      }
    }
    objects = std::move(inner);
  }
  return objects;
}

}  // namespace

std::optional<std::string> home_of(const std::string& key, const Field& root) {
  if (has(common_keys, key)) return std::nullopt;
  for (const auto& [path, keys, harmless] : places) {
    // A kernel's keys mean nothing in a stencil's file.
    if (!has(keys, key) || (has(path, "KernelSpecification") && root.find("Stencil"))) continue;
    return path.empty() ? "at the top level" : "in " + join(path, ".");
  }
  return std::nullopt;
}

void warn_of_stray_keys(const Field& root, Warnings& warnings) {
  for (const auto& [path, keys, harmless] : places) {
    for (const auto& object : objects_at(root, path)) {
      for (const auto& [key, value] : object.members()) {
        if (value.json().is_null() || has(keys, key) || has(harmless, key) || has(common_keys, key))
          continue;
        if (const auto home = home_of(key, root)) {
          warnings.add(value, "has no effect here; it belongs " + *home);
        } else if (const auto meant = closest_spelling(key, keys); meant && !object.find(*meant)) {
          warnings.add(value, fmt::format("has no effect; did you mean '{}'?", *meant));
        }
      }
    }
  }
}

}  // namespace stenciltune::core
