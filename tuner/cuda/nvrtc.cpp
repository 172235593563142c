#include "cuda/nvrtc.hpp"

#include <nvrtc.h>

#include <algorithm>
#include <charconv>
#include <memory>

#include "base/embedded.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "cuda/shared_library.hpp"

namespace stenciltune::core {
namespace {

void* open_nvrtc() {
  std::vector<Path> folders{""};
  if (const auto home = environment_variable("CUDA_HOME"))
    folders.insert(folders.end(), {*home + "/lib64", *home + "/lib"});
  folders.insert(folders.end(), {STENCILTUNE_CUDA_LIBRARY_DIR, "/usr/local/cuda/lib64"});
  for (const auto& folder : folders) {
    for (const char* name : {"libnvrtc.so.13", "libnvrtc.so.12"}) {
      if (void* library = dlopen((folder / name).c_str(), RTLD_NOW)) return library;
    }
  }
  fail(ErrorKind::unavailable,
       "NVRTC (libnvrtc.so.13 or .12) was not found; install NVIDIA's cuda-nvrtc package, or set "
       "CUDA_HOME");
}

struct Nvrtc {
  void* library = open_nvrtc();
  STENCILTUNE_IMPORT(nvrtcVersion);
  STENCILTUNE_IMPORT(nvrtcGetErrorString);
  STENCILTUNE_IMPORT(nvrtcCreateProgram);
  STENCILTUNE_IMPORT(nvrtcDestroyProgram);
  STENCILTUNE_IMPORT(nvrtcAddNameExpression);
  STENCILTUNE_IMPORT(nvrtcGetLoweredName);
  STENCILTUNE_IMPORT(nvrtcCompileProgram);
  STENCILTUNE_IMPORT(nvrtcGetProgramLogSize);
  STENCILTUNE_IMPORT(nvrtcGetProgramLog);
  STENCILTUNE_IMPORT(nvrtcGetCUBINSize);
  STENCILTUNE_IMPORT(nvrtcGetCUBIN);
  int major = 0;
  int minor = 0;

  Nvrtc() {
    check(nvrtcVersion(&major, &minor));
    // NVRTC opens its built-ins by name alone, which fails outside the loader's search path.
    Dl_info info{};
    dladdr(reinterpret_cast<void*>(nvrtcVersion), &info);
    const auto builtins = Path(info.dli_fname).parent_path() /
                          fmt::format("libnvrtc-builtins.so.{}.{}", major, minor);
    dlopen(builtins.c_str(), RTLD_NOW);
  }

  void check(nvrtcResult result) const {
    if (result != NVRTC_SUCCESS)
      fail(ErrorKind::unavailable, "NVRTC: {}", nvrtcGetErrorString(result));
  }
};

const Nvrtc& nvrtc() {
  static const Nvrtc loaded;
  return loaded;
}

struct DestroyProgram {
  void operator()(nvrtcProgram program) const { nvrtc().nvrtcDestroyProgram(&program); }
};
using Program = std::unique_ptr<std::remove_pointer_t<nvrtcProgram>, DestroyProgram>;

Program create_program(const Source& source) {
  std::vector<const char*> names;
  std::vector<const char*> texts;
  if (source.headers) {
    for (const auto& [name, text] : *source.headers) {
      names.push_back(name.c_str());
      texts.push_back(text.c_str());
    }
  } else {
    for (const auto& file : embedded_files("templates")) {
      names.push_back(file.name().data());
      texts.push_back(file.text.data());
    }
  }
  nvrtcProgram program = nullptr;
  nvrtc().check(nvrtc().nvrtcCreateProgram(&program, source.text.c_str(), source.file_name.c_str(),
                                           static_cast<int>(names.size()), texts.data(),
                                           names.data()));
  return Program(program);
}

int number_before(std::string_view log, std::string_view words) {
  const auto end = log.find(words);
  if (end == std::string_view::npos) return 0;
  const auto start = log.find_last_not_of("0123456789", end - 1) + 1;
  return static_cast<int>(parse_integer(log.substr(start, end - start)).value_or(0));
}

/// From the assembler's report on `entry`.
Resources resources_in(std::string_view log, const std::string& entry) {
  const auto start = log.find("Compiling entry function '" + entry + "'");
  if (start == std::string_view::npos) return {};
  const auto report = log.substr(start, log.find("Compiling entry function", start + 1) - start);
  return {number_before(report, " registers"), number_before(report, " bytes spill stores"),
          number_before(report, " bytes smem")};
}

}  // namespace

Binary compile(const Source& source, int architecture) {
  const auto& api = nvrtc();
  const auto program = create_program(source);
  api.check(api.nvrtcAddNameExpression(program.get(), source.kernel.c_str()));

  auto options = source.options;
  options.push_back(fmt::format("--gpu-architecture=sm_{}", architecture));
  options.emplace_back("--ptxas-options=-v");
  // A hit in NVRTC's own cache has no assembler's report, and consulting it starts the driver.
  if (api.major * 100 + api.minor >= 1209) options.emplace_back("--no-cache");
  std::vector<const char*> words(options.size());
  std::transform(options.begin(), options.end(), words.begin(),
                 [](const auto& o) { return o.c_str(); });
  const auto result =
      api.nvrtcCompileProgram(program.get(), static_cast<int>(words.size()), words.data());

  Binary binary;
  std::size_t size = 0;
  api.check(api.nvrtcGetProgramLogSize(program.get(), &size));
  binary.log.resize(size);
  api.check(api.nvrtcGetProgramLog(program.get(), binary.log.data()));
  std::erase(binary.log, '\0');
  if (result != NVRTC_SUCCESS) {
    if (result == NVRTC_ERROR_BUILTIN_OPERATION_FAILURE) api.check(result);
    if (binary.log.empty()) binary.log = api.nvrtcGetErrorString(result);
    return binary;
  }
  const char* entry = nullptr;
  api.check(api.nvrtcGetLoweredName(program.get(), source.kernel.c_str(), &entry));
  binary.entry = entry;
  binary.resources = resources_in(binary.log, binary.entry);
  api.check(api.nvrtcGetCUBINSize(program.get(), &size));
  binary.cubin.resize(size);
  api.check(api.nvrtcGetCUBIN(program.get(), binary.cubin.data()));
  return binary;
}

std::string nvrtc_version() { return fmt::format("{}.{}", nvrtc().major, nvrtc().minor); }

}  // namespace stenciltune::core
