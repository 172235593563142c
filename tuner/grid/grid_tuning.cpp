// The members of `GridJob` that tune.
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/text.hpp"
#include "cuda/device.hpp"
#include "grid/grid_job.hpp"
#include "runtime/context.hpp"
#include "store/exchange_names.hpp"

namespace stenciltune::core {
namespace {

/// It tells apart the GPUs of a cluster.
std::string address_of_gpu(int ordinal) {
  std::array<char, 256> host{};
  std::array<char, 32> bus{};
  gethostname(host.data(), host.size() - 1);
  check(context_driver().cuDeviceGetPCIBusId(bus.data(), bus.size(), ordinal),
        "describing the GPU");
  return fmt::format("{} {}", host.data(), bus.data());
}

/// The sizes that this rank tunes. Of the ranks that share a GPU, only the first takes any.
std::vector<Size> sizes_to_tune(Network& network, const Split& split, int device) {
  const auto models = gather_from(network, [&] { return describe_gpu(device).name; });
  const auto gpus = gather_from(network, [&] { return address_of_gpu(device); });
  std::set<std::string> taken;
  std::vector<int> tuners;
  std::vector<Size> sizes;
  for (int rank = 0; rank < network.size(); ++rank) {
    if (models[rank] != models[network.rank()]) continue;
    if (taken.insert(gpus[rank]).second) tuners.push_back(rank);
    const auto size = size_of(split.part_of(rank));
    if (std::ranges::count(sizes, size) == 0) sizes.push_back(size);
  }
  std::vector<Size> own;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (tuners[i % tuners.size()] == network.rank()) own.push_back(sizes[i]);
  }
  return own;
}

void copy_jobs(const Store& from, Store& to, const Problem& problem) {
  to.merge([&](const Store::AddJob& add) {
    for (const auto& record : from.jobs()) {
      if (record.problem.content == problem.identity().content) add(record, from.trials(record));
    }
  });
}

}  // namespace

std::vector<Tuned> GridJob::tune_parts(const SessionOptions& session_options,
                                       const TuneOptions& options) {
  agree_on(network_, [&] { return fmt::format("{} step(s)", stencil().steps); });
  const auto sizes = sizes_to_tune(network_, *split_, session_options.device);
  std::optional<Store> store;
  together(network_, [&] {
    if (network_.rank() == 0) store.emplace(settings_.database, Access::write);
  });
  const StencilProblem problem(config_, overrides_);
  // Each works in a database of its own, which starts with what is known.
  const auto reports = gather_from(network_, [&] {
    if (sizes.empty()) return std::string();
    const TemporaryFolder folder;
    auto jobs = Json::array();
    {
      Store own(folder.path() / "own.db", Access::write);
      copy_jobs({settings_.database, Access::read}, own, problem);
      Session session(session_options);
      for (const auto& size : sizes) {
        const auto tuned = core::tune(session, own, problem, problem.job(size), options);
        jobs.push_back({tuned.record.gpu, to_string(size), tuned.evaluated, tuned.reused,
                        tuned.seconds, tuned.was_interrupted, tuned.warnings,
                        tuned.record.nvrtc_version});
        if (tuned.was_interrupted) break;
      }
    }
    return to_text(jobs) + '\0' + read_file(folder.path() / "own.db", 1 << 30);
  });
  std::vector<Tuned> results;
  together(network_, [&] {
    for (const auto& report : reports) {
      if (!store || report.empty()) continue;
      const TemporaryFolder folder;
      write_file(folder.path() / "other.db", report.substr(report.find('\0') + 1));
      copy_jobs({folder.path() / "other.db", Access::read}, *store, problem);
      for (const auto& job : Json::parse(report.c_str())) {
        Tuned tuned{{problem.identity(), job[0], problem.job(parse_size(job[1].get<std::string>())),
                     options.cache, job[7]},
                    {},
                    job[2],
                    job[3],
                    {},
                    job[4],
                    job[5],
                    job[6]};
        for (const auto& [record, trial] : store->winners(problem.identity().content)) {
          if (is_same_job(record, tuned.record))
            std::tie(tuned.record, tuned.best) = std::pair(record, trial);
        }
        results.push_back(std::move(tuned));
      }
    }
    for (const auto& tuned : results) {
      if (tuned.was_interrupted)
        fail(ErrorKind::interrupted, "tuning was stopped; its trials are stored");
      if (!tuned.best) fail(ErrorKind::failed, "{}: no candidate was right", config_.origin);
    }
  });
  rounds_.reset();
  return results;
}

JobRecord GridJob::record_of_exchanges(int steps) const {
  const auto own = problem_->identity();
  const auto ranks = exchange_suffix(to_string(split_->ranks()));
  const auto gpu = machine_->gpu();
  return {.problem = {own.name + ranks, content_hash(own.content + ranks), own.code_version},
          .gpu = gpu.name,
          .job = {to_size(split_->whole()), steps},
          .architecture = gpu.architecture,
          .driver_version = gpu.driver_version};
}

std::optional<Tuned> GridJob::tune_exchanges(int device) {
  if (stencil().steps == 1 || split_->most_steps() == max_steps) return std::nullopt;
  const auto start = Clock::now();
  std::optional<ContextScope> context;
  std::vector<Machine::Memory> memory;
  std::vector<ImagePlace> places;
  auto job = problem_->job(size_of(own_cells()));
  const auto fused = gather_from(network_, [&] {
    context.emplace(device);
    rounds_.reset();
    stream_ = nullptr;
    machine_ = gpu_machine(settings_.kernels, stream_);
    prepared_ = {Venue::gpu, device};
    for (const auto* images : {&stencil().inputs, &stencil().outputs}) {
      for (const auto& image : *images) {
        const auto& block =
            memory.emplace_back(machine_->allocate(image.stored_bytes(job.size, job.steps)));
        places.push_back(dense_place(block.get(), image.shape(), extent_of(job.size)));
        places.back().length = image.table_length;
      }
    }
    return std::to_string(problem_->steps_at_once(choose(job, 0).configuration, job));
  });
  Tuned tuned{record_of_exchanges(job.steps)};
  std::set<int> candidates{1};
  for (const int passes : {1, 2, 4, 8})
    candidates.insert(std::min({passes * std::stoi(fused[0]), job.steps, split_->most_steps()}));
  job.steps = std::min(job.steps, std::max(24, 3 * *candidates.rbegin()));
  std::vector<Trial> trials;
  for (const int steps : candidates) {
    together(network_, [&] { prepare(job, steps); });
    std::vector<double> times_ms;
    while (times_ms.size() < 3) {
      const auto before = Clock::now();
      rounds_->run(places, 0, {});
      times_ms.push_back(1e3 * seconds_since(before) * tuned.record.job.steps / job.steps);
    }
    trials.push_back({{{"steps_between_exchanges", std::int64_t{steps}}}, {}, summarize(times_ms)});
  }
  rounds_.reset();
  auto& best = *std::ranges::min_element(trials, {},
                                         [](const Trial& trial) { return trial.timing.time_ms; });
  best.is_confirmed = true;
  together(network_, [&] {
    if (network_.rank() == 0) Store(settings_.database, Access::write).save(tuned.record, trials);
  });
  if (network_.rank() > 0) return std::nullopt;
  return Tuned{tuned.record, best, trials.size(), 0, {}, seconds_since(start)};
}

}  // namespace stenciltune::core
