/* Seeded property tests for a built-in task, on the current back end. */
#pragma once

#include "base/random.h"
#include "tests/support/harness.h"

/* Gives the fields of a shape, as JSON, with sizes of up to about @bits bits. */
typedef const char *shape_drawer(struct random *random, unsigned bits);

bool on_cpu(void);
const struct task *built_in(const char *name, const char *backend);
/* KERNEL_TEST_SEED replaces the seed. */
struct random seeded_random(uint64_t usual_seed);
/* Tiny, odd and round sizes are all likely. */
uint64_t random_size(struct random *random, unsigned bits);
/* A convolution's sizes. */
const char *random_geometry(struct random *random, unsigned bits);
/* Only float32 on the CPU @has_all the activations. */
const char *random_epilogue(struct random *random, bool has_all);
/* The type, the epilogue and the threads, for gemm and conv2d. */
const char *random_options(struct random *random);

/* Thousands of shapes have a legal default on each kind of target. */
void check_defaults(const char *name, shape_drawer *draw, unsigned most_bits);
/*
 * Against the reference. KERNEL_TEST_SHAPES and KERNEL_TEST_SEED ask for a longer or another run.
 */
void check_random_configs(const char *name, shape_drawer *draw, unsigned bits, size_t shapes);
