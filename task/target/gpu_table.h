/* The facts of known GPUs. docs/gpus.md says where they come from. */
#pragma once

#include "base/util.h"

enum gpu_vendor {
	GPU_NO_VENDOR,
	GPU_NVIDIA,
	GPU_AMD,
	GPU_INTEL,
};

struct gpu_card {
	const char *name; /* as its driver reports it */
	int units;	  /* the SMs, CUs or Xe cores of one device; 0 if they are not known */
};

struct gpu_architecture {
	const char *name; /* as compilers call it */
	enum gpu_vendor vendor;
	int generation;	     /* only the differences within one vendor mean anything */
	bool is_for_compute; /* a design for data centres, and not for graphics */
	int warp_size;
	int max_threads, max_shared_kib; /* of one block */
	const struct gpu_card *cards;	 /* up to one without a name */
};

/* Up to one without a name. Of the cards that fit a name equally well, the first is meant. */
extern const struct gpu_architecture gpu_architectures[];
