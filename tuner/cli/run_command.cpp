#include <bit>
#include <nlohmann/json.hpp>

#include "cli/checked_match.hpp"
#include "cli/commands.hpp"
#include "cli/image_files.hpp"
#include "cli/input_images.hpp"
#include "cli/output.hpp"
#include "cli/output_files.hpp"
#include "cli/run_flags.hpp"
#include "cli/warnings.hpp"
#include "cuda/device.hpp"
#include "emulator/emulator.hpp"
#include "runtime/launcher.hpp"
#include "runtime/lookup.hpp"
#include "stencil/images.hpp"
#include "stencil/stencil_problem.hpp"

namespace stenciltune::cli {
namespace {

void run_on_gpu(const StencilProblem& problem, const KernelChecks::Ready& ready, const Job& job,
                const std::vector<Pixels>& inputs, std::vector<Pixels>& outputs) {
  const Stream stream;
  std::vector<DeviceMemory> memory;
  const auto upload = [&](const auto& images, const std::vector<Pixels>& pixels) {
    std::vector<View> views;
    for (std::size_t i = 0; i < images.size(); ++i) {
      const auto address = memory.emplace_back(pixels[i].size()).address();
      stream.upload(address, pixels[i]);
      views.emplace_back(std::bit_cast<void*>(address), static_cast<Type>(images[i].type),
                         images[i].stored_size(job.size, job.steps));
    }
    return views;
  };
  const auto& stencil = problem.stencil();
  const auto sources = upload(stencil.inputs, inputs);
  const BoundImages images(problem.pipeline(), sources, upload(stencil.outputs, outputs), {},
                           {.first_step = stencil.first_step, .size = job.size});
  Launcher(problem.pipeline(), ready, job).enqueue(images, stream.get(), {});
  for (std::size_t i = 0; i < outputs.size(); ++i)
    outputs[i] = stream.download(memory[inputs.size() + i].address(), outputs[i].size());
}

void emulate(const Program& program, std::vector<Buffer> buffers, std::vector<Pixels>& inputs,
             std::vector<Pixels>& outputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) buffers[i].contents = std::move(inputs[i]);
  for (std::size_t i = 0; i < outputs.size(); ++i)
    buffers[inputs.size() + i].contents = std::move(outputs[i]);
  Emulator emulator({.sanitize = false,
                     .timeout_seconds = std::numeric_limits<double>::infinity(),
                     .stop = stop_on_signals()});
  const auto verdict = emulator.run(program, buffers);
  if (!verdict.is_correct())
    fail(ErrorKind::failed, "the emulated kernel failed: {}", verdict.reason);
  for (std::size_t i = 0; i < outputs.size(); ++i)
    outputs[i] = std::move(buffers[inputs.size() + i].contents);
}

ExitStatus run_stencil(const RunFlags& given) {
  const auto config = load_config(given.config);
  auto overrides = given.common.overrides();
  const auto declared = read_stencil(config, overrides);
  const auto device = given.common.device();
  const auto output_files = files_for(names_of(declared.outputs), given.outputs, "--out");
  // Before the images are read, since an output may replace one.
  check_outputs(given.common, {output_files.begin(), output_files.end()});
  auto inputs = read_inputs(config, declared, given.inputs, given.size, overrides);
  const auto size = inputs.job_size;
  warn_about(config, {to_string(size)});
  const StencilProblem problem(config, overrides);
  const auto& stencil = problem.stencil();
  const auto job = problem.job(size);
  given.check_steps(job.steps);

  std::vector<Array> results;
  std::vector<Pixels> outputs;
  for (const auto& output : stencil.outputs) {
    const auto& file = output_files[outputs.size()];
    const auto like = inputs.first_whole.value_or(
        Layout{.size = {}, .rank = static_cast<std::size_t>(stencil.dimensions)});
    check_writable(file, results.emplace_back(
                             array_for(output, output.stored_size(size, job.steps), like, file)));
    const auto bytes = output.stored_bytes(size, job.steps);
    if (bytes > max_image_bytes)
      refuse("{} would take {} bytes, past the limit of {}", title_of(output, false), bytes,
             max_image_bytes);
    outputs.emplace_back(bytes, '\0');
  }
  const auto gpu = given.common.gpu();
  auto match = look_up(known_winners(problem, given.common.open_store(Access::read)), problem, gpu,
                       job, given.common.cache());
  match.configuration =
      problem.with_settings(match.configuration, parse_settings(given.settings), gpu, job);
  Json summary{
      {"name", config.name}, {"size", to_string(job.size)}, {"channels", stencil.channels}};
  if (device.kind == Device::Kind::reference) {
    run_reference(stencil, job.size, job.steps, inputs.pixels, outputs);
  } else {
    const KernelCache cache;
    const bool is_on_gpu = device.kind == Device::Kind::gpu;
    const KernelChecks checks(problem, cache, is_on_gpu ? describe_gpu(device.ordinal) : gpu, job);
    match = checks.on_cpu(match);
    if (is_on_gpu) {
      use_gpu(device.ordinal);
      const auto ready = checks.on_gpu(match, device.ordinal);
      match = ready.match;
      run_on_gpu(problem, ready, job, inputs.pixels, outputs);
    } else {
      emulate(problem.program(match.configuration, job),
              buffers_for(problem.pipeline(), stencil, job), inputs.pixels, outputs);
    }
    warn_of_fallback(match);
    summary.update({{"configuration", configuration_to_json(match.configuration)},
                    {"match", to_string(match.kind)}});
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    fill(results[i], stencil.outputs[i], std::move(outputs[i]));
    write_image(output_files[i], results[i]);
  }
  if (given.common.json) print_json(summary);
  return done;
}

}  // namespace

void declare_run(const Command& program) {
  const auto command = program.subcommand(
      "run", "Apply a stencil to PNG, JPEG, TIFF or .npy files, with the best known kernel");
  command.runs(run_stencil).declare(command);
  command.examples({"stenciltune run gaussian3 --in photo.png --out blurred.png",
                    "stenciltune run jacobi --in u=u.npy --in edge=f.npy --out next.npy --steps 50 "
                    "--device cpu"});
}

}  // namespace stenciltune::cli
