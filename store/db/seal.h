/*
 * Checking a large store takes seconds, so it is done only when something other than a finished
 * write of ours has touched the data file. Each write leaves that file's inode, size and times in
 * the file "seal", and the seal is intact while they still match.
 */
#pragma once

#include <stdatomic.h>

#include "store/db/findings.h"
#include "store/db/layout.h"

struct file_state {
	uint64_t inode, size, modified, changed;
};

struct seal {
	const char *dir;
	char *path, *data_path;
	int fd;
	int data_fd;	 /* writers exclude each other by locks on it */
	int write_errno; /* why the data file cannot be written, or 0 if it can */
	uint64_t inode;
	struct file_state unwritten; /* stands in for the seal's file, if the disk had no room */
	atomic_bool is_broken;
	bool is_ignored;	   /* nobody will open this store again */
	struct file_state checked; /* the data file when it was last checked */
	char *refusal;		   /* the message, if that check found damage */
};

int seal_open(struct seal *seal, const char *dir, struct error *err);
void seal_close(struct seal *seal);
/* Only a sound store gets one, since a refused store is left as it is. */
void seal_create_file(struct seal *seal);

/* Neither of these waits. The second fails if the data file is known to be damaged or replaced. */
bool seal_is_intact(const struct seal *seal);
int seal_check(const struct seal *seal, struct error *err);
/* On a sign of damage: has the store checked before it is next opened or written. Signal-safe. */
void seal_break(struct seal *seal);

/* Around a check. Both refuse a damaged store, the first if it is unchanged since its last one. */
int seal_begin_check(struct seal *seal, struct error *err);
int seal_end_check(struct seal *seal, const struct findings *findings, struct error *err);

/*
 * A write calls these in order, from one thread at a time. The first waits for other processes'
 * writes, and returns 1 if the store needs a check. After an error, call seal_release_writers().
 */
int seal_lock(struct seal *seal, struct error *err);
int seal_begin_write(struct seal *seal, struct error *err);
void seal_end_write(struct seal *seal);

/* Keeps all other processes from writing, until it is released or @data_fd is closed. */
int seal_hold_writers(int data_fd, struct error *err);
void seal_release_writers(int data_fd);
/* The same on a new descriptor, which is the caller's to close even after an error. */
int seal_take_hold(const struct seal *seal, int *fd, struct error *err);
