/*
 * What a kind of device must provide. Everything else about measuring is written once, above this.
 *
 * An operation returns ERR_CANDIDATE where the kernel is at fault, and any other error where the
 * host is. Operations on memory take effect in order, and are done before the next run starts.
 */
#pragma once

#include <sched.h>

#include "measure/device/fill.h"
#include "protocol/heartbeat.h"
#include "task/device.h"
#include "task/workload/launch.h"

/* A kernel's pointer is this far into its memory. */
#define GUARD_BYTES ((size_t)4096)

#define RUN_WAS_HELD_BACK 1
/* What a process exits with when a kernel has kept a pointer to memory that has since moved. */
#define STALE_POINTER_STATUS 117

struct context; /* each back end defines these three for itself */
struct memory;
struct program;

struct operand {
	const char *name; /* of a task's argument; NULL in code of our own making */
	const struct dtype *type;
	bool is_buffer, is_scratch;
	struct memory *memory; /* NULL while only building */
	uint64_t scalar;
	size_t local_bytes; /* if not 0, local memory of this size replaces the buffer */
	size_t bytes;	    /* of a buffer's content; only needed with a symbol */
	const char *symbol; /* the variable to copy it to, or NULL */
	bool is_withheld;   /* from the entry's parameters */
	struct tensor_map map;
};

struct call {
	size_t index; /* among the calls that the program was built for */
	struct launch launch;
	struct operand *operands;
	size_t operand_count;
};

/* A build may list the files that it read, in make's syntax, at its path with these endings. */
#define BUILD_HEADER_LIST ".headers"
#define BUILD_LIBRARY_LIST ".libraries"

struct build {
	const char *source;
	json_t *options; /* strings for the compiler; may be NULL */
	const struct call *calls;
	size_t call_count;
	const char *path; /* where the result goes */
};

struct context_options {
	const struct device *device;
	struct heartbeat *heartbeat; /* for long waits in the driver; may be NULL */
	const char *host_compiler;
	bool for_timing;   /* or only for building */
	bool for_model;	   /* which has a few large buffers */
	bool cold;	   /* flush() will be called */
	size_t threads;	   /* that a CPU kernel uses; 0 if unknown */
	bool threads_vary; /* between configs, so use_threads() will be called */
	cpu_set_t reserved_cores;
};

struct backend {
	const char *name; /* part of stored keys: never rename */
	/* If a forked child can use the device, each race gets one, and nothing carries over. */
	bool survives_fork;
	/* It needs no driver, and a view may start at any element. */
	bool is_host;
	bool builds_in_parallel; /* on one context */
	bool uses_pocl_cache; /* its driver may be PoCL, which keeps kernels in $POCL_CACHE_DIR */
	/* Under these, integers wrap and no arithmetic is fused or reordered. Ends with NULL. */
	const char *const *exact_options;

	/* Appends devices for device_from_json(). ERR_NOT_FOUND says why there is none. */
	int (*describe)(const char *host_compiler, json_t *devices, struct error *err);
	int (*open)(const struct context_options *options, struct context **out, struct error *err);
	void (*close)(struct context *context);

	/* One process builds, and another loads. */
	int (*build)(struct context *context, const struct build *build, struct error *err);
	int (*load)(struct context *context, const char *path, const struct call *calls,
		    size_t count, struct program **out, struct error *err);
	void (*unload)(struct program *program);

	int (*allocate)(struct context *context, size_t bytes, struct memory **out,
			struct error *err);
	/*
	 * These two give memory that is only for operands and release(). A view starts @offset
	 * bytes after @memory's pointer: off the host, a multiple of GUARD_BYTES. The host borrows
	 * the bytes that it wraps, and other devices copy them. Kernels must not write to those.
	 */
	int (*view)(struct memory *memory, size_t offset, size_t bytes, struct memory **out,
		    struct error *err);
	int (*wrap)(struct context *context, const void *from, size_t bytes, struct memory **out,
		    struct error *err);
	void (*release)(struct memory *memory);
	int (*fill)(struct context *context, struct memory *memory, size_t offset,
		    const struct fill *fill, struct error *err);
	int (*set)(struct context *context, struct memory *memory, size_t offset, size_t bytes,
		   uint8_t byte, struct error *err);
	int (*copy)(struct context *context, struct memory *to, struct memory *from, size_t offset,
		    size_t bytes, struct error *err);
	int (*upload)(struct context *context, struct memory *memory, size_t offset, size_t bytes,
		      const void *from, struct error *err);
	int (*download)(struct context *context, struct memory *memory, size_t offset, size_t bytes,
			void *to, struct error *err);

	/* Takes the call's buffers out of every cache level. */
	int (*flush)(struct context *context, const struct call *call, struct error *err);
	/*
	 * Makes the calls, and gives the time that they took together.
	 * Returns RUN_WAS_HELD_BACK if the device, and not the kernel, made that too long.
	 */
	int (*run)(struct context *context, struct program *program, const struct call *calls,
		   size_t count, double *seconds, struct error *err);
	/* The same without a clock. They may not be done before finish() returns. */
	int (*start)(struct context *context, struct program *program, const struct call *calls,
		     size_t count, struct error *err);
	int (*finish)(struct context *context, struct error *err);

	/* The rest may be NULL. True once a kernel's fault has left the context of no more use. */
	bool (*has_crashed)(struct context *context);
	/* What kernels get, if this process can use that pointer too. */
	void *(*host_address)(const struct memory *memory);
	/* Gives @program that many threads, and as many cores. */
	void (*use_threads)(struct context *context, struct program *program, size_t threads);
	/* In the next run, memory that a kernel takes for itself starts as this byte. */
	void (*poison_next_run)(struct context *context, uint8_t byte);
	/* These draw another address, where they can. Moved code starts as if it had never run. */
	void (*move)(struct memory *memory);
	void (*move_stack)(struct context *context);
	bool (*move_code)(struct context *context, struct program *program, const char *path);
	/* Between these two, start() only notes its calls. replay() then starts them all. */
	int (*begin_recording)(struct context *context, struct error *err);
	int (*end_recording)(struct context *context, struct error *err);
	int (*replay)(struct context *context, struct error *err);
	/* For confinement: the directory of its compiler and headers, and what its driver needs. */
	const char *(*toolkit)(void);
	bool (*uses_nvidia_driver)(const struct device *device);
};
