/* What the runtime's benchmarks share. They need a GPU, and any failure ends the process. */
#ifndef EW_BENCH_H
#define EW_BENCH_H

#include "runtime/device/driver.h"

extern const ew_queue gpu;

void check(ew_status status);
void require(bool condition, const char *what);
double now(void); /* in seconds */
double median(double *samples, int count);
/* The median time of `work`, after one run that does not count. */
double time_of(void (*work)(void *), void *argument, int repeats);

ew_program *compiled(const char *text, const ew_options *options);
/* Ordinary memory, filled with small whole numbers that depend on the seed. */
float *host_floats(size_t count, unsigned seed);
/* A copy of those on the device. */
float *device_floats(size_t count, unsigned seed);
/* Runs a program of two f32 vectors. */
void run_two(ew_program *program, ew_place place, const float *a, const float *b, float *out,
             size_t count, const ew_queue *queue);
/* The textbook kernel for 2*a + b, whose parameters are a, b, out and an int. */
void *textbook_kernel(void);
void launch_textbook(void *kernel, void **arguments, int count, void *stream);

void measure_calls(void);
void measure_compiles(void);
void measure_host_arrays(void);
void measure_streaming(void);
void measure_memory(void);
/* The part of measure_compiles that needs a process of its own. */
void measure_fresh_process(void);

#endif
