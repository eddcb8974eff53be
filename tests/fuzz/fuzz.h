/*
 * Fuzz targets: each gives any bytes to a parser, and checks what must hold whatever they are.
 * libFuzzer drives them through main.c, and the test suite through test_properties.c.
 */
#pragma once

#include "base/json.h"
#include "base/random.h"

struct fuzz_target {
	const char *name;
	/* True if the parser took the input. It may write files in the current directory. */
	bool (*run)(const struct text *input);
};

extern const struct fuzz_target fuzz_targets[];
extern const size_t fuzz_target_count;

bool fuzz_array(const struct text *input);
bool fuzz_config(const struct text *input);
bool fuzz_expr(const struct text *input);
bool fuzz_fleet(const struct text *input);
bool fuzz_include(const struct text *input);
bool fuzz_index(const struct text *input);
bool fuzz_lock(const struct text *input);
bool fuzz_log(const struct text *input);
bool fuzz_onnx(const struct text *input);
bool fuzz_options(const struct text *input);
bool fuzz_recording(const struct text *input);
bool fuzz_reply(const struct text *input);
bool fuzz_request(const struct text *input);
bool fuzz_t1(const struct text *input);
bool fuzz_target(const struct text *input);
bool fuzz_task(const struct text *input);
bool fuzz_words(const struct text *input);

/* The driver defines it. */
_Noreturn void fuzz_fail(const char *file, int line, const char *claim);
#define must(claim) ((claim) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #claim))

/* For calls that report to fuzz_error. A refusal must say why, and not blame the host's memory. */
bool accepted(int status);
extern struct error fuzz_error;

void put_file(const char *path, const struct text *content);
/* A file in memory. The caller closes it. */
int open_as_file(const struct text *content);
/* A line of a package: one trial of this task, at a shape with the dimensions n and t. */
#define RECORDED_TASK "e"
void text_add_record(struct text *text, int n, const char *t);
/* A seeds file holds examples of valid input, with this between them. */
#define SEED_SEPARATOR "\n%%\n"
void read_seeds(const struct fuzz_target *target, struct text *out);

/* Adds @input with one change. New parts come from @seeds. */
void text_add_mutant(struct text *out, const struct text *input, const struct text *seeds,
		     struct random *random);
