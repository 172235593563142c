/* Asks how to run a 3x3 convolution on an H100, and then runs one with weights of its own. */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <stenciltune/stenciltune.h>

enum { width = 1920, height = 1080 };

static void check(stenciltune_status status) {
  if (status == STENCILTUNE_OK) return;
  fprintf(stderr, "%s\n", stenciltune_last_error());
  exit(1);
}

static void convolve_ones(const stenciltune_stencil* stencil, float* src, float* dst) {
  for (int i = 0; i < width * height; ++i) src[i] = 1;
  const stenciltune_view from = {.data = src, .type = STENCILTUNE_FLOAT32, .size = {width, height}};
  const stenciltune_view to = {.data = dst, .type = STENCILTUNE_FLOAT32, .size = {width, height}};
  const double weights[9] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
  const stenciltune_argument w = {"w", weights, 9};
  const stenciltune_launch_options options = {.arguments = &w, .argument_count = 1, .wait = 1};
  check(stenciltune_launch(stencil, &from, 1, &to, 1, NULL, &options));
  printf("The weights add up to %g.\n", dst[0]);
}

int main(void) {
  stenciltune_library* library;
  stenciltune_stencil* stencil;
  check(stenciltune_library_open(NULL, &library));
  check(stenciltune_stencil_open(library, "conv3", &stencil));

  const stenciltune_job job = {.size = {width, height}, .gpu = "H100"};
  stenciltune_match* match;
  check(stenciltune_best(stencil, &job, &match));
  printf("Blocks of %ux%u threads.\n", match->block[0], match->block[1]);
  stenciltune_match_free(match);

  void* memory;
  if (cudaMallocManaged(&memory, 2 * sizeof(float) * width * height, cudaMemAttachGlobal) == 0) {
    convolve_ones(stencil, memory, (float*)memory + width * height);
    cudaFree(memory);
  } else {
    puts("There is no GPU to launch on.");
  }
  stenciltune_stencil_close(stencil);
  stenciltune_library_close(library);
  return 0;
}
