/* A workload's inputs and outputs on a device. All configs share them. */
#pragma once

#include "measure/device/buffer.h"
#include "protocol/trial.h"

/*
 * What outputs hold before a call. There are two because any one pattern is also some integer's
 * right answer. As floats, the first is NaN, and the second so small that adding to it shows.
 */
#define POISON_COUNT 2
extern const uint8_t poison_bytes[POISON_COUNT];

/* Which random inputs. The later ones are tried if the usual give outputs that show nothing. */
enum input_set {
	INPUTS_USUAL,
	INPUTS_POSITIVE, /* where the task gives no range */
	INPUTS_REDRAWN,	 /* the usual with another seed, as are those that follow */
	INPUTS_COUNT = INPUTS_REDRAWN + 4,
};

/* Random inputs may keep to the middle half of their range, but for a last element at one end. */
enum outlier {
	OUTLIER_NONE,
	OUTLIER_HIGH,
	OUTLIER_LOW,
};

static inline uint64_t poison_element(const struct dtype *type, size_t poison)
{
	return poison_bytes[poison] * 0x0101010101010101U >> (64 - type->bits);
}

struct workload_buffers {
	struct device_handle handle;
	const struct workload *workload;
	enum cache_mode cache;
	bool for_reference;
	bool is_nearby;	      /* at another shape than the job's, whose check was tested */
	bool is_timed;	      /* in the present race */
	bool uses_host_cores; /* so other load can disturb its timings */
	bool fills_its_cores; /* it is pinned, or has a thread for each */
	const char *scratch;  /* the working directory, unless a kernel has left it */
	char reference_path[64];
	struct heartbeat *heartbeat;

	bool keeps_addresses; /* since the kernel keeps pointers to them between calls */
	bool filled;
	struct config config; /* that they were filled for, which only init can tell */
	enum input_set inputs;
	enum outlier outlier;
	struct value_grid grids[TASK_MAX_ARGS]; /* as the task has them */
	bool is_from_init[TASK_MAX_ARGS];
	unsigned forks; /* for verify; after one, a call pays for page faults as a first one does */
	bool is_corrupt;   /* a kernel faulted or overran, and nothing here can be trusted */
	bool has_crashed;  /* the back end says so, and the process lives on */
	bool is_held_back; /* in the last timed call, and pauses did not help */
	struct buffer args[TASK_MAX_ARGS];	/* none for those that differ by config */
	struct buffer originals[TASK_MAX_ARGS]; /* of the readwrite ones */
};

/*
 * Allocates the buffers if there are none, and fills them with @inputs. The fields down to
 * "heartbeat" must be set. Any legal @config will do.
 */
int workload_buffers_fill(struct workload_buffers *buffers, const struct config *config,
			  enum input_set inputs, struct error *err);
/* Draws the random inputs of filled buffers anew. */
int workload_buffers_redraw(struct workload_buffers *buffers, enum input_set inputs,
			    enum outlier outlier, struct error *err);
/* Whether @inputs differ from the usual ones in this task. */
bool workload_buffers_has_inputs(const struct workload_buffers *buffers, enum input_set inputs);
void workload_buffers_free(struct workload_buffers *buffers);
/* A kernel may change the working directory. */
int workload_buffers_return_to_scratch(const struct workload_buffers *buffers, struct error *err);
/* Makes an output whose size depends on the config in @slots, and its original if it has one. */
int workload_buffers_make_output(struct workload_buffers *buffers, unsigned index,
				 const struct value *slots, struct buffer *output,
				 struct buffer *original, struct error *err);

static inline const struct task_arg *workload_buffers_arg(const struct workload_buffers *buffers,
							  size_t index)
{
	return &buffers->workload->task->args[index];
}

static inline size_t workload_buffers_arg_count(const struct workload_buffers *buffers)
{
	return buffers->workload->task->arg_count;
}

/* What the argument holds before each call, or NULL if it is no input. */
static inline struct buffer *workload_buffers_input(struct workload_buffers *buffers, size_t index)
{
	struct buffer *input = workload_buffers_arg(buffers, index)->access == ACCESS_READ
				       ? &buffers->args[index]
				       : &buffers->originals[index];

	return input->memory ? input : NULL;
}

static inline bool workload_buffers_is_random(const struct workload_buffers *buffers, size_t index)
{
	const struct task_arg *spec = workload_buffers_arg(buffers, index);

	return (spec->access == ACCESS_READ || spec->access == ACCESS_READWRITE) &&
	       buffers->args[index].memory && !fixed_data_is_given(&spec->input);
}

static inline bool workload_buffers_is_output(const struct workload_buffers *buffers, size_t index)
{
	return task_arg_is_output(workload_buffers_arg(buffers, index));
}
