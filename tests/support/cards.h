/* NVIDIA cards for tests: described ones, which are enough to compile for, and a real one. */
#pragma once

#include "tests/support/harness.h"

#define T4 "cuda -arch=sm_75 -num-cores=40 -max_shared_memory_per_block=65536"
#define A100 "cuda -arch=sm_80 -num-cores=108 -max_shared_memory_per_block=166912"
#define H100 "cuda -arch=sm_90 -num-cores=132 -max_shared_memory_per_block=232448"
#define RTX_5090 "cuda -arch=sm_120 -num-cores=170 -max_shared_memory_per_block=101376"

/* A device, as JSON, that this host need not have. */
json_t *card_like(const char *target);
/* The first GPU. If there is none the test is skipped, unless TEST_BACKEND asks for CUDA. */
json_t *real_card(void);
