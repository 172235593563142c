// Runs kernels that the host's compiler has built as shared objects.
//
//   runner JOB RESULT KERNEL.so...
//
// JOB holds 64-bit numbers and byte strings behind their length, in the order that `main` reads
// them. RESULT gets the bytes of each buffer.
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <ucontext.h>

#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "cuda.hpp"

Index3 threadIdx, blockIdx, blockDim, gridDim;

namespace {

constexpr unsigned warp_size = 32;
constexpr unsigned max_threads = 1024;
constexpr std::size_t stack_bytes = 4 << 20;

[[noreturn]] void fault(const char* cause) {
  std::fprintf(stderr, "error: %s, in thread (%u, %u, %u) of block (%u, %u, %u)\n", cause,
               threadIdx.x, threadIdx.y, threadIdx.z, blockIdx.x, blockIdx.y, blockIdx.z);
  std::_Exit(1);
}

/// Allocated at its exact size, so that the address sanitizer sees an access past its end.
struct Memory {
  char* data = nullptr;
  std::uint64_t bytes = 0;
  std::uint64_t first_row = 0, row_length = 0, pitch = 0;

  bool holds(const char* address, int count) const {
    const std::uint64_t offset =
        reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(data);
    if (offset < first_row || offset > bytes || offset + count > bytes) return false;
    return pitch == row_length || (offset - first_row) % pitch + count <= row_length;
  }
};

Memory allocate(std::uint64_t bytes) {
  void* data = nullptr;
  if (posix_memalign(&data, 256, bytes) != 0) fault("out of memory");
  return {static_cast<char*>(data), bytes};
}

enum class Wait { nothing, shuffle, barrier, finished };

struct Fibre {
  ucontext_t context;
  void* place[5];  // Where it stopped.
  bool is_new;
  Wait waits_for;
  unsigned offered;  // To a shuffle.
  unsigned exchanged;
};

std::vector<Memory> buffers;
Memory shared;
void (*kernel)(void**);
std::vector<void*> arguments;
Fibre fibres[max_threads];
Fibre scheduler;
bool is_on_fibres;
unsigned current;

#ifdef __x86_64__
[[gnu::noinline, gnu::no_sanitize_address]] void resume(Fibre& fibre) {
  if (!fibre.is_new) __builtin_longjmp(fibre.place, 1);
  fibre.is_new = false;
  setcontext(&fibre.context);
}

/// Many times faster than swapcontext, which makes a system call.
[[gnu::noinline, gnu::no_sanitize_address]] void hand_over(Fibre& from, Fibre& to) {
  if (__builtin_setjmp(from.place) == 0) resume(to);
}
#else
void hand_over(Fibre& from, Fibre& to) { swapcontext(&from.context, &to.context); }
#endif

void check_access(const char* address, int bytes, bool is_shared) {
  if (reinterpret_cast<std::uintptr_t>(address) % bytes != 0) fault("a misaligned access");
  if (is_shared) {
    if (!shared.holds(address, bytes)) fault("an access outside shared memory");
    return;
  }
  for (const auto& buffer : buffers) {
    if (buffer.holds(address, bytes)) return;
  }
  fault("an access outside every image");
}

void enter_thread(unsigned index) {
  current = index;
  threadIdx = {index % blockDim.x, index / blockDim.x % blockDim.y,
               index / blockDim.x / blockDim.y};
}

void wait_for(Wait what) {
  if (!is_on_fibres) fault("a barrier or shuffle in a kernel that declared none");
  fibres[current].waits_for = what;
  hand_over(fibres[current], scheduler);
}

/// Runs a warp's lanes until each is at a barrier or has finished. True if any is at a barrier.
bool run_warp(unsigned first, unsigned end) {
  while (true) {
    unsigned shuffling = 0;
    bool any_at_barrier = false;
    for (unsigned index = first; index < end; ++index) {
      if (fibres[index].waits_for == Wait::finished) continue;
      enter_thread(index);
      hand_over(scheduler, fibres[index]);
      shuffling += fibres[index].waits_for == Wait::shuffle ? 1 : 0;
      any_at_barrier = any_at_barrier || fibres[index].waits_for == Wait::barrier;
    }
    if (shuffling == 0) return any_at_barrier;
    if (shuffling != warp_size) fault("a shuffle that only part of a warp reached");
    for (unsigned index = first; index < end; ++index)
      fibres[index].exchanged = fibres[index].offered;
  }
}

/// It serves one thread of every block.
void make_fibre(Fibre& fibre) {
  getcontext(&fibre.context);
  fibre.context.uc_stack = {mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
                            0, stack_bytes};
  makecontext(
      &fibre.context,
      [] {
        while (true) {
          kernel(arguments.data());
          wait_for(Wait::finished);
        }
      },
      0);
  fibre.context.uc_stack.ss_size = 0;  // Or the address sanitizer would clear it at each switch.
  fibre.is_new = true;
}

void run_block_on_fibres(unsigned threads) {
  static unsigned made = 0;
  for (; made < threads; ++made) make_fibre(fibres[made]);
  for (unsigned index = 0; index < threads; ++index) fibres[index].waits_for = Wait::nothing;
  for (bool at_barrier = true; at_barrier;) {
    at_barrier = false;
    for (unsigned first = 0; first < threads; first += warp_size) {
      if (run_warp(first, first + warp_size < threads ? first + warp_size : threads))
        at_barrier = true;
    }
  }
}

void run_grid() {
  const unsigned threads = blockDim.x * blockDim.y * blockDim.z;
  if (threads > max_threads) fault("too many threads in a block");
  for (blockIdx.z = 0; blockIdx.z < gridDim.z; ++blockIdx.z) {
    for (blockIdx.y = 0; blockIdx.y < gridDim.y; ++blockIdx.y) {
      for (blockIdx.x = 0; blockIdx.x < gridDim.x; ++blockIdx.x) {
        std::memset(shared.data, 0xd7, shared.bytes);
        if (is_on_fibres) run_block_on_fibres(threads);
        for (unsigned index = 0; !is_on_fibres && index < threads; ++index) {
          enter_thread(index);
          kernel(arguments.data());
        }
      }
    }
  }
}

std::FILE* job;

std::uint64_t read_number() {
  std::uint64_t number = 0;
  if (std::fread(&number, sizeof number, 1, job) != 1) fault("the job is cut short");
  return number;
}

Index3 read_index() {
  return {static_cast<unsigned>(read_number()), static_cast<unsigned>(read_number()),
          static_cast<unsigned>(read_number())};
}

Memory read_bytes() {
  const auto memory = allocate(read_number());
  if (std::fread(memory.data, 1, memory.bytes, job) != memory.bytes) fault("the job is cut short");
  return memory;
}

void run_launch(const std::vector<void*>& kernels) {
  kernel = reinterpret_cast<void (*)(void**)>(kernels[read_number()]);
  is_on_fibres = read_number() != 0;
  gridDim = read_index();
  blockDim = read_index();
  shared = allocate(read_number());
  arguments.resize(read_number());
  for (auto& argument : arguments) {
    char* bytes = read_bytes().data;
    for (auto count = read_number(); count > 0; --count) {
      auto* address = reinterpret_cast<std::uintptr_t*>(bytes + read_number());
      *address += reinterpret_cast<std::uintptr_t>(buffers[read_number()].data);
    }
    argument = bytes;
  }
  run_grid();
  for (auto* argument : arguments) std::free(argument);
  std::free(shared.data);
}

}  // namespace

void __syncthreads() { wait_for(Wait::barrier); }
void __trap() { fault("a trap"); }

void emulator::load(void* to, const char* from, int bytes, bool is_shared) {
  check_access(from, bytes, is_shared);
  std::memcpy(to, from, bytes);
}

void emulator::store(char* to, const void* from, int bytes, bool is_shared) {
  check_access(to, bytes, is_shared);
  std::memcpy(to, from, bytes);
}

char* emulator::shared_memory() { return shared.data; }

unsigned emulator::from_lane(unsigned word, int distance) {
  if (is_on_fibres) fibres[current].offered = word;
  wait_for(Wait::shuffle);
  return current % warp_size + distance < warp_size ? fibres[current + distance].exchanged : word;
}

int main(int count, char** words) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // A kernel that never ends must not outlive its caller.
  if (count < 4) fault("usage: runner JOB RESULT KERNEL.so...");
  std::vector<void*> kernels;
  for (int word = 3; word < count; ++word) {
    void* library = dlopen(words[word], RTLD_NOW);
    if (library == nullptr) fault(dlerror());
    kernels.push_back(dlsym(library, "emulated_kernel"));
  }
  job = std::fopen(words[1], "rb");
  std::FILE* result = std::fopen(words[2], "wb");
  if (job == nullptr || result == nullptr) fault("cannot open the job");

  buffers.resize(read_number());
  for (auto& buffer : buffers) {
    buffer = read_bytes();
    buffer.first_row = read_number();
    buffer.row_length = read_number();
    buffer.pitch = read_number();
  }
  for (auto launches = read_number(); launches > 0; --launches) run_launch(kernels);
  for (const auto& buffer : buffers) std::fwrite(buffer.data, 1, buffer.bytes, result);
  if (std::ferror(result) != 0 || std::fclose(result) != 0) fault("cannot write the result");
  std::_Exit(0);
}
