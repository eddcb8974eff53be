/* Starting programs, and saying how they ended. */
#pragma once

#include <sys/types.h>

#include "base/text.h"

#define SPAWN_MAX_FDS 5

struct spawn {
	const char *const *argv; /* a bare name is looked for on PATH */
	/* The child's descriptors from 0 up. -1 gives it /dev/null. It inherits no others. */
	int fds[SPAWN_MAX_FDS];
	int fd_count;
	bool own_group; /* out of reach of the terminal's Ctrl-C, and killable with all it starts */
};

/* The child starts with default signal handling, whatever ours is. */
int process_spawn(const struct spawn *spawn, pid_t *pid, struct error *err);
int process_spawn_with(const struct spawn *spawn, const char *const *environment, pid_t *pid,
		       struct error *err);
/* A new string: the file that running @program would start. NULL, with errno set, if none would. */
char *process_find(const char *program);
/* Returns the wait status. */
int process_wait(pid_t pid);
/* Runs a program to its end, keeping the start of what it prints on either stream. */
int process_capture(const char *const *argv, struct text *output, int *wait_status,
		    struct error *err);

struct ending {
	char string[96];
};

/* "exited with status 3" or "was killed by SIGSEGV (Segmentation fault)". */
struct ending process_ending(int wait_status);
/* True for the signals that come from outside, and not from a fault in the process. */
bool process_was_told_to_end(int wait_status);
