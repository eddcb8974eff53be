/*
 * Checking a large store takes seconds, so it is done only when something other than a finished
 * write of ours has touched the file. Each write leaves the file's inode, size and times in the
 * seal, and the seal is intact while they still hold. Private to store/.
 */
#pragma once

#include <stdatomic.h>

#include "base/error.h"

struct file_mark {
	uint64_t inode, size, modified, changed;
};

struct seal {
	const char *dir;
	char *data_path;
	int data_fd; /* writers take turns by locks on it */
	int fd;
	int write_errno; /* why the data file cannot be written, or 0 if it can */
	uint64_t inode;
	struct file_mark unwritten; /* stands in for the seal's file, if the disk had no room */
	atomic_bool is_broken;
	bool is_waived;		  /* nobody will open this store again */
	struct file_mark refused; /* the file as it was found damaged, and the message */
	char *refusal;
};

/* Refuses a damaged store. One with an intact seal is checked only if @is_wary. */
int seal_open(struct seal *seal, const char *dir, bool is_wary, struct error *err);
void seal_close(struct seal *seal);

/* Fails if the file is known to be of no more use. Never waits. */
int seal_check(const struct seal *seal, struct error *err);

/* Checks the whole store, whatever the seal says, and refuses a damaged one. */
int seal_inspect(struct seal *seal, struct error *err);

/* Around a write, by one thread at a time. Entering waits its turn, and refuses a damaged store. */
int seal_enter(struct seal *seal, struct error *err);
void seal_leave(struct seal *seal);
/* On a sign of damage: has the store checked before it is next opened or written. Signal-safe. */
void seal_break(struct seal *seal);

/* Keeps all other processes from writing, until it is released or @data_fd is closed. */
int seal_hold_writers(int data_fd, struct error *err);
void seal_release_writers(int data_fd);
/* The same on a new descriptor, which is the caller's to close even after an error. */
int seal_take_hold(const struct seal *seal, int *fd, struct error *err);
