/* What the files of this directory share. */
#pragma once

#include "base/pyjson.h"
#include "graph/io/io.h"

#define NPY_MAGIC "\x93NUMPY"
#define BLANKS " \t\n\v\f\r"

/* number.c: one number, from whatever format. */

struct number {
	double real; /* the nearest; it is finite if the number is */
	bool is_whole;
	__int128 whole;	      /* exact within the range of every integer type, or else outside it */
	const char *spelling; /* where a text has it, or NULL */
};

/* The length of the number, or of the word such as nan or true, that starts at @at. 0 if none. */
size_t number_length(const char *at);
/* @at must have a number_length(). */
struct number number_parse(const char *at);
struct number number_of_bits(const struct dtype *type, uint64_t bits);
/* Rounds to a float @type. Returns why the number does not fit @type, or NULL. */
const char *number_fit(struct number *number, const struct dtype *type);

/* convert.c */

/* Elements as a file has them. */
struct stored_array {
	const struct dtype *type; /* of whole bytes */
	struct extent extent;
	struct strides strides;
	bool is_big_endian;
	const void *data;
};

/* Gives the next element, in row-major order. */
typedef struct number number_source(void *context);

/*
 * Both allocate and fill @out, whose type is set. For the first its extent is set too, and the
 * numbers must also fit @declared unless that is NULL.
 */
int convert_numbers(number_source *next, void *context, const struct dtype *declared,
		    struct arena *arena, struct array *out, struct error *err);
int convert_stored(const struct stored_array *stored, struct arena *arena, struct array *out,
		   struct error *err);
/* ERR_INPUT unless @stored takes just @count bytes. */
int stored_check_size(const struct stored_array *stored, size_t count, struct error *err);

/* cursor.c: a position in a text. Blanks before a token are skipped. */

struct cursor {
	const char *start, *at; /* in a terminated string */
};

struct excerpt {
	char string[48];
};

/* As much of @text as a message should quote. */
struct excerpt excerpt(const char *text, size_t length);

char cursor_peek(struct cursor *cursor);
bool cursor_take(struct cursor *cursor, char mark);

/* Puts the line and column before the message. */
void cursor_locate(const struct cursor *cursor, struct error *err);
void cursor_miss(struct cursor *cursor, const char *wanted, struct error *err);
#define fail_here(cursor, err, ...) \
	(error_set(err, ERR_INPUT, __VA_ARGS__), cursor_locate(cursor, err), (int)ERR_INPUT)
#define fail_expecting(cursor, wanted, err) (cursor_miss(cursor, wanted, err), (int)ERR_INPUT)

/* fields.c: what JSON files and npy headers have in common. @text is what was parsed. */

/* Sets @out[i] to the value of the key @names[i], or NULL. No other key is allowed. */
int fields_read(const char *text, const struct py_node *object, const char *const *names,
		size_t count, const struct py_node **out, struct error *err);
int field_string(const char *text, const struct py_node *value, struct excerpt *out,
		 struct error *err);
int field_extent(const char *text, const struct py_node *value, struct extent *out,
		 struct error *err);

/* literal.c */

bool starts_like_literal(const char *text);
/* Checks the syntax of a number or of nested lists, and moves past them. */
int literal_measure(struct cursor *cursor, struct extent *out, struct error *err);
/* Converts what was measured at @text, as convert_numbers() does. */
int literal_convert(const char *text, const struct dtype *declared, struct arena *arena,
		    struct array *out, struct error *err);
/* Checks the syntax of a whole text. */
int literal_check(const char *text, struct extent *out, struct error *err);

/* The readers. They take a whole file, and fill @out, whose type is set. */

int read_literal(const char *text, const struct expectation *expected, struct arena *arena,
		 struct array *out, struct error *err);
int read_json_array(const char *text, const char *name, struct arena *arena, struct array *out,
		    struct error *err);
int read_npy(const struct text *file, struct arena *arena, struct array *out, struct error *err);
bool starts_like_netpbm(const char *bytes);
int read_netpbm(const struct text *file, const struct expectation *expected, struct arena *arena,
		struct array *out, struct error *err);

/* print.c */

struct element_text {
	char string[32];
	size_t length;
};

struct element_text element_format(const struct array *array, int64_t index);
/* Such as "element [0,2]", or "the value" in a scalar. */
struct extent_text element_position(const struct extent *extent, int64_t index);
