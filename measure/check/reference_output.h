/*
 * The right outputs, and the limits on their elements' errors. Both are kept in files, so that a
 * worker that replaces another need not compute them again.
 */
#pragma once

#include "measure/candidate/candidate.h"
#include "measure/check/comparison.h"

struct truth_header {
	enum input_set inputs;
	unsigned set_count; /* one for each poison, since a reference may leave elements alone */
	bool shows_poison;  /* so runs under different poisons may differ */
	bool repeats;	    /* of an outlier's truth: a second call gave the same bits */
	double typical[TASK_MAX_ARGS];
};

/* Mapped from a file once it is final, and on the heap until then. */
struct truth_part {
	void *bytes; /* NULL while unknown */
	size_t size;
	bool is_saved;
};

struct truth {
	struct workload_buffers *buffers;
	enum outlier outlier;	   /* of the inputs that it is for */
	struct truth_part outputs; /* the header, and then the sets */
	struct truth_part limits;
	size_t set_bytes, offsets[TASK_MAX_ARGS];
	size_t limit_count, first_limits[TASK_MAX_ARGS];
};

/* The inputs that the rig's truth is for, or the usual if it has none yet. */
enum input_set truth_inputs(const struct workload_buffers *buffers);

/* Maps the files of a filled rig, if there are any yet. */
int truth_open(struct truth *truth, struct workload_buffers *buffers, enum outlier outlier,
	       struct error *err);
void truth_close(struct truth *truth);
/* Writes what is new. Only call it once the entrants that it came from have passed. */
int truth_save(const struct truth *truth, struct error *err);

static inline struct truth_header *truth_header(const struct truth *truth)
{
	return truth->outputs.bytes;
}

/* Makes room for new outputs, of the rig's present inputs. */
int truth_reset(struct truth *truth, struct error *err);
/*
 * Takes the outputs of @entrant's last call as the next set. Where the task spells an output out,
 * that is taken instead, and ERR_CANDIDATE means that the entrant's differs.
 */
int truth_capture(struct truth *truth, const struct entrant *entrant, struct error *err);
/* ERR_CANDIDATE if the captured sets show that @entrant is no authority. */
int truth_validate(const struct truth *truth, const struct entrant *entrant, struct error *err);

const void *truth_expected(const struct truth *truth, size_t index);
/* Whether an element of a "write" output keeps its poison. */
bool truth_leaves_alone(const struct truth *truth, size_t index, size_t element);
/* Whether the argument is an output whose elements have limits of their own. */
bool truth_takes_limits(const struct truth *truth, size_t index);
/* Those limits, or NULL if it has none yet. */
double *truth_limits(const struct truth *truth, size_t index);

struct comparison truth_comparison(const struct truth *truth, const struct entrant *entrant,
				   unsigned poison, size_t index);
/* ERR_CANDIDATE, naming the first wrong element, unless the rig's outputs are right. */
int truth_compare(const struct truth *truth, const struct entrant *entrant, unsigned poison,
		  struct error *err);
