#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One thread at a time may use a handle. Handles are independent, and share the weights. */
struct net;

/*
 * Maps the file @weights, which must not be written to while it is open. A run uses up to @threads
 * threads, the caller's among them; 0 means one for each core. NULL on failure.
 */
struct net *net_open(const char *weights, int threads);

/*
 * @sizes are the open sizes, in the order of net_sizes; it may be NULL if there are none. Arrays
 * are dense and row-major, and need no alignment. Returns 0, or -1 with the outputs untouched.
 */
int net_run(struct net *handle, const int64_t *sizes, const void *const *inputs,
	    void *const *outputs);

/* Accepts NULL. */
void net_close(struct net *handle);

/* Why this thread's last failed call failed. The text stays valid. */
const char *net_error(void);

struct net_tensor {
	const char *name;
	const char *type; /* as NumPy has it, such as "float32" */
	size_t element_bytes;
	int rank;
	int64_t shape[12]; /* -1 where it depends on the open sizes */
};

struct net_size {
	const char *name;
	int64_t least, most;
	int input, axis; /* the first that has this size */
};

/* Each list ends with an entry whose name is NULL. */
extern const struct net_tensor net_inputs[], net_outputs[];
extern const struct net_size net_sizes[];

/* These write an array's shape at the given open sizes, and return its rank, or -1. */
int net_input_shape(const int64_t *sizes, size_t index, int64_t *shape);
int net_output_shape(const int64_t *sizes, size_t index, int64_t *shape);

#ifdef __cplusplus
}
#endif
