#include "mpi/mpi_network.hpp"

#include <dlfcn.h>

#include <chrono>
#include <climits>
#include <cstdlib>
#include <thread>

#include "base/error.hpp"

namespace stenciltune::core {
namespace {

bool mpi_is_running() {
  int has_started = 0, has_ended = 0;
  MPI_Initialized(&has_started);
  MPI_Finalized(&has_ended);
  return has_started != 0 && has_ended == 0;
}

/// MPI's own wait would spin, on a core that another rank may need to compile.
void wait_patiently(MPI_Request& request) {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  for (int is_done = 0; MPI_Test(&request, &is_done, MPI_STATUS_IGNORE), is_done == 0;) {
    if (std::chrono::steady_clock::now() - start > 20ms) std::this_thread::sleep_for(500us);
  }
}

}  // namespace

MpiNetwork::MpiNetwork(MPI_Comm communicator) {
  if (!mpi_is_running()) refuse("a grid can be made only between MPI_Init and MPI_Finalize");
  if (communicator == MPI_COMM_NULL) refuse("the communicator is MPI_COMM_NULL");
  MPI_Comm_dup(communicator, &communicator_);
  // No rank could tell the others of such an error.
  MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(communicator_, &rank_);
  MPI_Comm_size(communicator_, &size_);
}

MpiNetwork::~MpiNetwork() {
  if (mpi_is_running()) MPI_Comm_free(&communicator_);
}

bool MpiNetwork::reaches_gpu() const {
  if (const char* given = std::getenv("STENCILTUNE_MPI_GPU_BUFFERS");
      given != nullptr && *given != '\0')
    return std::string_view(given) != "0";
  // Open MPI and MPICH both have it, but not in every release.
  auto* query = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
  return query != nullptr && query() != 0;
}

void MpiNetwork::exchange(const std::vector<Message>& sent, const std::vector<Message>& received) {
  constexpr std::size_t most_bytes = 1 << 30;  // A count is an int.
  std::vector<MPI_Request> requests;
  const auto post = [&](const std::vector<Message>& messages, const auto& start) {
    for (const auto& [rank, data, bytes] : messages) {
      for (std::size_t done = 0; done < bytes; done += most_bytes) {
        start(static_cast<char*>(data) + done, static_cast<int>(std::min(most_bytes, bytes - done)),
              MPI_BYTE, rank, 0, communicator_, &requests.emplace_back());
      }
    }
  };
  post(received, MPI_Irecv);
  post(sent, MPI_Isend);
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
}

std::vector<std::string> MpiNetwork::gather(const std::string& bytes) {
  const auto own = static_cast<std::int64_t>(bytes.size());
  std::vector<std::int64_t> lengths(size_);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallgather(&own, 1, MPI_INT64_T, lengths.data(), 1, MPI_INT64_T, communicator_, &request);
  wait_patiently(request);
  std::vector<int> starts{0};
  for (const auto length : lengths) {
    if (length > INT_MAX - starts.back())
      fail(ErrorKind::failed, "the ranks have over 2 GiB to tell each other");
    starts.push_back(starts.back() + static_cast<int>(length));
  }
  const std::vector<int> counts(lengths.begin(), lengths.end());
  std::string all(starts.back(), '\0');
  MPI_Allgatherv(bytes.data(), counts[rank_], MPI_BYTE, all.data(), counts.data(), starts.data(),
                 MPI_BYTE, communicator_);
  std::vector<std::string> each;
  each.reserve(size_);
  for (int rank = 0; rank < size_; ++rank) each.push_back(all.substr(starts[rank], counts[rank]));
  return each;
}

std::vector<int> MpiNetwork::layout() const {
  int topology = MPI_UNDEFINED, count = 0;
  MPI_Topo_test(communicator_, &topology);
  if (topology != MPI_CART) return {};
  MPI_Cartdim_get(communicator_, &count);
  std::vector<int> extents(count), periods(count), place(count);
  MPI_Cart_get(communicator_, count, extents.data(), periods.data(), place.data());
  return extents;
}

int MpiNetwork::local_rank() const {
  MPI_Comm machine = MPI_COMM_NULL;
  int rank = 0;
  MPI_Comm_split_type(communicator_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &rank);
  MPI_Comm_free(&machine);
  return rank;
}

}  // namespace stenciltune::core
