/* How much of the CPUs that a timing needed went to other work meanwhile. */
#pragma once

#include <sched.h>
#include <stdbool.h>

/* Clocks that only rise, in seconds. */
struct load_reading {
	double now;
	double own;    /* this process ran */
	double queued; /* this thread was ready, and had no CPU */
	double idle;   /* the watched CPUs had nothing to run */
};

struct load_watch {
	int allowed_count;
	cpu_set_t watched; /* empty unless the timing needs all its CPUs to itself */
	struct load_reading start;
};

/* With @fills_its_cores, any work on the allowed CPUs or their other hardware threads counts. */
void load_watch_start(struct load_watch *watch, bool fills_its_cores);
bool load_watch_was_disturbed(const struct load_watch *watch);
