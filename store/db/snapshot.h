/*
 * A store's file as one commit left it, for long reads that cannot trust it. A snapshot writes
 * nothing, and has a map of its own, so the store's can grow meanwhile.
 */
#pragma once

#include "store/db/pages.h"
#include "store/db/table.h"

struct snapshot {
	int fd;
	struct pages pages;
	struct store view;
	struct txn txn; /* in the view; for use only once the pages have proved sound */
	struct store *source;
	MDB_txn *pin; /* in the source, whose writers then leave our pages alone */
};

/* Start from { .fd = -1 }. */
#define autosnapshot CLEANUP(snapshot_close) struct snapshot

/* Of a file that nobody commits to until the snapshot is closed. */
int snapshot_open(struct snapshot *snapshot, const char *path, struct findings *findings,
		  struct error *err);
/* Of an open store, whose writers go on. */
int snapshot_take(struct snapshot *snapshot, struct store *store, struct findings *findings,
		  struct error *err);
void snapshot_close(struct snapshot *snapshot);

/* 1 if it has our format and tables, and every page is sound. Otherwise 0, with findings. */
int snapshot_check_pages(struct snapshot *snapshot);
