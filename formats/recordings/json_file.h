/*
 * A recording as text: one JSON object, of which one member holds the records. These are parsed one
 * at a time, since there are many, and a tuner that is running or was killed leaves the end out.
 */
#pragma once

#include "base/pyjson.h"

struct json_file {
	struct text text;
	struct text header_text;
	struct pyjson header; /* an object of all the other members */
	struct pyjson part;
	const char *records;	/* at their opening bracket, or NULL */
	const char *unfinished; /* the end of the text, from where no value is closed */
	bool is_stream_cut;	/* its gzip stream */
	bool is_open;		/* it ends before its records do */
};

struct record_cursor {
	const char *at; /* NULL before the first */
	size_t number;
	bool has_ended;
	const struct py_node *record; /* NULL if it is cut short or damaged, as the error says */
};

#define autojson_file CLEANUP(json_file_free) struct json_file

void json_file_free(struct json_file *file);
int json_file_load(struct json_file *file, int fd, struct error *err);
/* Reads only the start of a file. A fault leaves it with whatever came before. */
void json_file_peek(struct json_file *file, int fd);
/* Moves a cursor, zeroed at first, to the next record. Returns 1, or 0 at the end. */
int json_file_next(struct json_file *file, struct record_cursor *cursor, struct error *err);

static inline const struct py_node *header_member(const struct json_file *file, const char *key)
{
	return file->header.count > 0 ? py_member(file->header.nodes, key) : NULL;
}
