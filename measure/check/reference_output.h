/*
 * The right outputs, and the limits on their elements' errors. Both are kept in files, so that a
 * worker that replaces another need not compute them again.
 */
#pragma once

#include "measure/candidate/candidate.h"
#include "measure/check/comparison.h"

struct reference_header {
	enum input_set inputs;
	unsigned set_count; /* one for each poison, since a reference may leave elements alone */
	bool shows_poison;  /* so runs under different poisons may differ */
	bool repeats;	    /* for inputs with an outlier: a second call gave the same bits */
	double typical[TASK_MAX_ARGS];
	/* With a verify, there are no sets. */
	double verify_seconds;
	bool skips_outliers;
};

/* Mapped from a file once it is final, and on the heap until then. */
struct reference_part {
	void *bytes; /* NULL while unknown */
	size_t size;
	bool is_saved;
};

struct reference_output {
	struct workload_buffers *buffers;
	enum outlier outlier; /* of the inputs that it is for */
	unsigned version; /* 0, or the number of a wrong output that is kept as if it were right */
	struct reference_part outputs; /* the header, and then the sets */
	struct reference_part limits;
	size_t set_bytes, offsets[TASK_MAX_ARGS];
	size_t limit_count, first_limits[TASK_MAX_ARGS];
};

/* The inputs that the reference output is for, or the usual if there is none yet. */
enum input_set reference_inputs(const struct workload_buffers *buffers);

/* Maps the files for @buffers, which are filled, if there are any yet. */
int reference_open(struct reference_output *ref, struct workload_buffers *buffers,
		   enum outlier outlier, struct error *err);
int reference_open_version(struct reference_output *ref, struct workload_buffers *buffers,
			   unsigned version, struct error *err);
void reference_close(struct reference_output *ref);
/* Writes what is new. Only call it once the candidates that it came from have passed. */
int reference_save(const struct reference_output *ref, struct error *err);

static inline struct reference_header *reference_header(const struct reference_output *ref)
{
	return ref->outputs.bytes;
}

/* Makes room for new outputs, for the present inputs. */
int reference_reset(struct reference_output *ref, struct error *err);
/*
 * Takes the outputs of @candidate's last call as the next set. Where the task states an output,
 * that is taken instead, and ERR_CANDIDATE means that the candidate's differs.
 */
int reference_capture(struct reference_output *ref, const struct candidate *candidate,
		      struct error *err);
/* ERR_CANDIDATE if the captured sets show that @candidate cannot be trusted to give them. */
int reference_validate(const struct reference_output *ref, const struct candidate *candidate,
		       struct error *err);

const void *reference_expected(const struct reference_output *ref, size_t index);
/* Whether an element of a "write" output keeps its poison. */
bool reference_leaves_alone(const struct reference_output *ref, size_t index, size_t element);
/* Whether the argument is an output whose elements have limits of their own. */
bool reference_takes_limits(const struct reference_output *ref, size_t index);
/* Those limits, or NULL if it has none yet. */
double *reference_limits(const struct reference_output *ref, size_t index);

struct comparison reference_comparison(const struct reference_output *ref,
				       const struct candidate *candidate, unsigned poison,
				       size_t index);
/* ERR_CANDIDATE, naming the first wrong element, unless the outputs are right. */
int reference_compare(const struct reference_output *ref, const struct candidate *candidate,
		      unsigned poison, struct error *err);
