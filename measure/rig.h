/* A workload's inputs and outputs on a device. All configs share them. */
#pragma once

#include "core/channel.h"
#include "core/trial.h"
#include "measure/buffer.h"

/*
 * What outputs hold before a call. There are two because any one pattern is also some integer's
 * right answer. As floats, the first is NaN, and the second so small that adding to it shows.
 */
#define POISON_COUNT 2
extern const uint8_t poison_bytes[POISON_COUNT];

struct rig {
	struct station station;
	const struct workload *workload;
	enum cache_mode cache;
	bool for_reference;
	bool uses_host_cores; /* so other load can disturb its timings */
	bool fills_its_cores; /* it is pinned, or has a thread for each */
	const char *scratch;  /* the working directory, unless a kernel has left it */
	const char *truth_path;
	struct pulse *pulse;

	bool filled;
	bool spoiled;	   /* a kernel faulted or overran, and nothing here can be trusted */
	bool has_crashed;  /* the back end says so, and the process lives on */
	bool is_held_back; /* in the last timed call, and pauses did not help */
	struct buffer buffers[TASK_MAX_ARGS];	/* by argument; none for scalars and scratch */
	struct buffer originals[TASK_MAX_ARGS]; /* of the readwrite ones */
};

/* Makes the buffers, once the fields down to "pulse" are set. Any legal @config will do. */
int rig_fill(struct rig *rig, const struct config *config, struct error *err);
void rig_free(struct rig *rig);
/* Poisons the outputs and restores the readwrite buffers. */
int rig_reset(struct rig *rig, unsigned poison, struct error *err);

static inline bool rig_is_output(const struct rig *rig, size_t index)
{
	return task_arg_is_output(&rig->workload->task->args[index]);
}
