/* The C interface, for C99 and later. It mirrors stenciltune.hpp, which says more of each call.
 * A member of an options struct that is 0 or NULL takes its default, as does a NULL struct. */
#ifndef STENCILTUNE_STENCILTUNE_H
#define STENCILTUNE_STENCILTUNE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef enum stenciltune_status {
  STENCILTUNE_OK = 0,
  STENCILTUNE_FAILED = 1,      /* The work ran and did not succeed. */
  STENCILTUNE_BAD_INPUT = 2,   /* A config, image, argument or database cannot be used. */
  STENCILTUNE_UNAVAILABLE = 3, /* No usable GPU, driver or NVRTC. */
  STENCILTUNE_INTERRUPTED = 4  /* The progress callback asked to stop. */
} stenciltune_status;

typedef enum stenciltune_type {
  STENCILTUNE_UINT8,
  STENCILTUNE_INT8,
  STENCILTUNE_UINT16,
  STENCILTUNE_INT16,
  STENCILTUNE_INT32,
  STENCILTUNE_FLOAT16,
  STENCILTUNE_FLOAT32,
  STENCILTUNE_FLOAT64,
  STENCILTUNE_INT64, /* Of a reduction. */
  STENCILTUNE_BOOL,
  STENCILTUNE_UINT32,
  STENCILTUNE_BFLOAT16
} stenciltune_type;

typedef struct stenciltune_library stenciltune_library;
typedef struct stenciltune_stencil stenciltune_stencil;

typedef struct stenciltune_library_options {
  const char* database;
  const char* kernel_cache;
  const char* worker;
  int warm_cache;
} stenciltune_library_options;

/* In pixels. A depth of 0 counts as 1. */
typedef struct stenciltune_size {
  int64_t width, height, depth;
} stenciltune_size;

typedef struct stenciltune_job {
  stenciltune_size size;
  const char* gpu;
  int channels;
  int steps;
  int alignment;
} stenciltune_job;

typedef struct stenciltune_view {
  const void* data;
  stenciltune_type type;
  stenciltune_size size;
  int64_t row_pitch, plane_pitch; /* In bytes. */
  int channels;
} stenciltune_view;

typedef struct stenciltune_argument {
  const char* name;
  const double* values; /* In row-major order. */
  size_t count;
} stenciltune_argument;

typedef struct stenciltune_launch_options {
  const stenciltune_argument* arguments;
  size_t argument_count;
  int steps;
  void* scratch;
  size_t scratch_bytes;
  int wait;
} stenciltune_launch_options;

typedef struct stenciltune_launch_extras {
  size_t struct_size; /* Set it to the struct's sizeof. */
  int first_step;
  stenciltune_size size;
  /* In bytes, for each input and then each output. Only those of planar images count. */
  const int64_t* channel_pitches;
} stenciltune_launch_extras;

/* These three are described in part.hpp. */
typedef struct stenciltune_halo {
  size_t struct_size; /* Set it to the struct's sizeof. */
  int64_t depth[3], multiple[3];
  int wraps[3];
} stenciltune_halo;

typedef struct stenciltune_part {
  size_t struct_size; /* Set it to the struct's sizeof. */
  stenciltune_size whole;
  int64_t first[3], before[3], after[3];
} stenciltune_part;

typedef struct stenciltune_partial_total {
  uint64_t words[8];
} stenciltune_partial_total;

typedef enum stenciltune_shape_kind {
  STENCILTUNE_IMAGE,
  STENCILTUNE_TABLE,
  STENCILTUNE_REDUCTION
} stenciltune_shape_kind;

typedef struct stenciltune_shape {
  size_t struct_size; /* Set it to the struct's sizeof. */
  stenciltune_shape_kind kind;
  int channels, has_own_channels, is_planar;
  double scale;
  int axes[3];
  stenciltune_size size;
} stenciltune_shape;

/* A time that is not known is NaN. */
typedef struct stenciltune_progress {
  uint64_t evaluated;
  double seconds, best_ms, floor_ms;
} stenciltune_progress;

typedef struct stenciltune_tune_options {
  const char* budget;
  const char* strategy;
  uint64_t seed;
  const int* device;
  /* Returning 0 stops the search. */
  int (*on_progress)(const stenciltune_progress* progress, void* user_data);
  void* user_data;
} stenciltune_tune_options;

typedef enum stenciltune_value_kind {
  STENCILTUNE_INTEGER,
  STENCILTUNE_REAL,
  STENCILTUNE_BOOLEAN, /* In `integer`. */
  STENCILTUNE_TEXT
} stenciltune_value_kind;

typedef struct stenciltune_parameter {
  const char* name;
  stenciltune_value_kind kind;
  int64_t integer;
  double real;
  const char* text;
} stenciltune_parameter;

typedef enum stenciltune_match_kind {
  STENCILTUNE_EXACT,
  STENCILTUNE_NEAREST_SIZE,
  STENCILTUNE_SIMILAR_GPU,
  STENCILTUNE_DEFAULT,
  STENCILTUNE_FALLBACK /* The plain kernel, since the best one failed a check. */
} stenciltune_match_kind;

typedef struct stenciltune_match {
  const stenciltune_parameter* parameters;
  size_t parameter_count;
  stenciltune_match_kind kind;
  uint32_t block[3], grid[3], shared_bytes;
  double time_ms, floor_ms; /* NaN if not known. */
  const char* tuned_gpu;    /* Empty for a default. */
  stenciltune_size tuned_size;
  int is_stale;
  int is_unvalidated; /* A user's own kernel was tuned with --no-validate. */
} stenciltune_match;

typedef struct stenciltune_image_description {
  const char* name;
  stenciltune_type type;
} stenciltune_image_description;

typedef struct stenciltune_argument_description {
  const char* name;
  const int* shape;
  size_t rank;
} stenciltune_argument_description;

typedef struct stenciltune_description {
  const char* name;
  const stenciltune_image_description *inputs, *outputs;
  const stenciltune_argument_description* arguments;
  size_t input_count, output_count, argument_count;
  int dimensions, channels, steps, leaves_margin;
} stenciltune_description;

const char* stenciltune_version(void);
/* The message of this thread's last failure. It is valid until the next. */
const char* stenciltune_last_error(void);
/* The name of a built-in stencil, or NULL past the last. */
const char* stenciltune_catalogue(size_t index);

stenciltune_status stenciltune_library_open(const stenciltune_library_options* options,
                                            stenciltune_library** library);
stenciltune_status stenciltune_library_reload(const stenciltune_library* library);
/* Its stencils stay usable. Like the other functions that free, it takes NULL. */
void stenciltune_library_close(stenciltune_library* library);

/* `config` is a name from the catalogue, a file, or JSON text. */
stenciltune_status stenciltune_stencil_open(const stenciltune_library* library, const char* config,
                                            stenciltune_stencil** stencil);
stenciltune_status stenciltune_stencil_with_settings(const stenciltune_stencil* stencil,
                                                     const stenciltune_parameter* settings,
                                                     size_t count, stenciltune_stencil** result);
void stenciltune_stencil_close(stenciltune_stencil* stencil);
/* The description lasts as long as the stencil. */
stenciltune_status stenciltune_describe(const stenciltune_stencil* stencil,
                                        const stenciltune_description** description);

stenciltune_status stenciltune_shape_of(const stenciltune_stencil* stencil, const char* name,
                                        const stenciltune_job* job, stenciltune_shape* shape);

stenciltune_status stenciltune_best(const stenciltune_stencil* stencil, const stenciltune_job* job,
                                    stenciltune_match** match);
/* `match` may be NULL. */
stenciltune_status stenciltune_tune(const stenciltune_stencil* stencil, const stenciltune_job* job,
                                    const stenciltune_tune_options* options,
                                    stenciltune_match** match);
/* For a STENCILTUNE_FALLBACK, which kernel failed its check, and how; else empty. The text lasts
 * as long as the match, which must be one that the library returned. */
const char* stenciltune_match_fallback_reason(const stenciltune_match* match);
void stenciltune_match_free(stenciltune_match* match);

stenciltune_status stenciltune_prepare(const stenciltune_stencil* stencil,
                                       const stenciltune_job* job);
stenciltune_status stenciltune_scratch_bytes(const stenciltune_stencil* stencil,
                                             const stenciltune_job* job, size_t* bytes);
/* `stream` is a cudaStream_t or a CUstream. */
stenciltune_status stenciltune_launch(const stenciltune_stencil* stencil,
                                      const stenciltune_view* inputs, size_t input_count,
                                      const stenciltune_view* outputs, size_t output_count,
                                      void* stream, const stenciltune_launch_options* options);
stenciltune_status stenciltune_launch_with(const stenciltune_stencil* stencil,
                                           const stenciltune_view* inputs, size_t input_count,
                                           const stenciltune_view* outputs, size_t output_count,
                                           void* stream, const stenciltune_launch_options* options,
                                           const stenciltune_launch_extras* extras);

stenciltune_status stenciltune_halo_of(const stenciltune_stencil* stencil, int steps,
                                       stenciltune_halo* halo);
stenciltune_status stenciltune_launch_part(const stenciltune_stencil* stencil,
                                           const stenciltune_part* part,
                                           const stenciltune_view* inputs, size_t input_count,
                                           const stenciltune_view* outputs, size_t output_count,
                                           void* stream, const stenciltune_launch_options* options,
                                           const stenciltune_launch_extras* extras);
/* `value` takes a double or an int64_t. */
stenciltune_status stenciltune_combine(const stenciltune_stencil* stencil, const char* name,
                                       const stenciltune_partial_total* parts, size_t count,
                                       void* value);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
