/* A model on its way to becoming a library. */
#pragma once

#include "graph/compile/forms.h"
#include "graph/compile/sizes.h"
#include "graph/exec/binaries.h"
#include "measure/candidate/plan.h"
#include "task/workload/filter.h"

#define MAX_SITE_VARIANTS 8

/* How a step runs. */
enum site_kind {
	SITE_GENERATED,
	SITE_TASK,	      /* at one shape */
	SITE_TASK_OPEN_ROWS,  /* a product that takes its m when it runs */
	SITE_TASK_EACH_IMAGE, /* a convolution of one image, in a loop */
	SITE_TASK_OPEN_SIZES, /* one that takes any when it runs. Its config is for the largest */
	SITE_OPEN_PRODUCT, /* these two take all their sizes when they run, and have no configs */
	SITE_OPEN_CONVOLUTION,
};

struct variant {
	int64_t most_rows; /* 0 for any number */
	bool is_split;	   /* for a handle that has several threads */
	size_t layer;	   /* of a task */
	size_t binary;
	const struct call *call;
};

/* A step of a form. The first of its variants that fits is the one that runs. */
struct site {
	const struct form *form;
	const struct traced_step *step;
	enum site_kind kind;
	struct variant variants[MAX_SITE_VARIANTS];
	size_t variant_count;

	/* Where weights are packed, which all variants do alike. That is a binary's first call. */
	size_t packed_bytes;
	size_t packer;	       /* a binary for this host, if the weights are constant */
	size_t packed_address; /* of constant weights, even if they need no packing */
};

/* Start from one that is zeroed but for the first group of fields, and for the weights. */
struct compiled_model {
	const char *name;
	struct runtime *runtime;
	struct layers *layers;
	const struct target *target;
	struct filter filter;
	size_t most_threads;
	json_t *target_options; /* for the compiler; none if it is for this host */

	struct arena arena;
	struct open_sizes sizes;
	struct forms forms;
	struct weights weights;
	struct site *sites;
	size_t site_count;

	struct layers split_layers;
	struct plan **plans;
	size_t plan_count, plan_capacity;
	struct binaries binaries; /* object files */
	json_t *kept;		  /* what those borrow */
};

void compiled_model_free(struct compiled_model *model);

/* Adds a file of the built-in kernels' directory, with all that it includes. */
int text_add_own_source(struct text *text, const char *folder, const char *name, struct error *err);
/* Returns the object's number. Its calls must outlive the model. */
size_t model_add_object(struct compiled_model *model, struct build build, bool is_for_host,
			const char *user);
