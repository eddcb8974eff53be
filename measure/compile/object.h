/* Compiles one source to an object file, unless the job has done so under the same conditions. */
#pragma once

#include "task/workload/workload.h"

struct object {
	/* The caller sets these. */
	const struct workload *workload;
	const struct task_source *source;
	const char *callers;	      /* text to put after it */
	const char *macros;	      /* #define lines for all that it may use */
	json_t *options;	      /* that a compile takes, with no link */
	double option_variants;	      /* how many such lists the job may bring */
	const struct object *earlier; /* those whose modules it may use */
	size_t earlier_count;
	const char *owner; /* the path of the build that it is for */

	char dir[48];
	double variants; /* how many such objects the job may need */
};

/* The files in its directory. */
#define OBJECT_FILE "object.o"
#define OBJECT_HEADER_LIST "headers"
#define OBJECT_LOG "log"
#define OBJECT_FUNCTIONS "functions" /* gfortran's dump of them, if it has bound any to C */

/* The command that this worker compiles @language with. */
const char *compiler_of(const struct language *language);
/* Adds the option through which a compiler finds the headers that @source carries, if it has any.
 */
int options_add_carried_headers(json_t *options, const struct task_source *source,
				struct error *err);

int object_make(struct object *object, struct error *err);
/* False for one that the job is unlikely to need again. Its owner removes it after the link. */
bool object_is_kept(const struct object *object);
