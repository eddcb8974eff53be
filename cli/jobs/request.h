/* From the options of `tune` and `bench` to a job. */
#pragma once

#include "cli/command.h"
#include "protocol/job_spec.h"

extern const struct option_spec detach_option, priority_option, variants_option, config_option;

/* A spec, with the JSON that it borrows from. */
struct job_request {
	struct job_spec spec;
	json_t *config, *toolchain;
};

/* What the options say, but for the config and the compiler. */
int job_spec_from_options(const struct invocation *invocation, const char *kind,
			  struct job_spec *out, struct error *err);
/* All but the task and its shape. Start from a zeroed one, and free it even after an error. */
int job_request_from_options(const struct invocation *invocation, const char *kind,
			     struct job_request *out, struct error *err);
void job_request_free(struct job_request *request);
#define autojobrequest CLEANUP(job_request_free) struct job_request

/* Submits the job, follows it and prints its result. Of a detached one it prints the number. */
int job_submit_and_print(struct invocation *invocation, const struct job_spec *spec,
			 struct error *err);
/* The same for the task and shape in the command's words. */
int job_submit_words(struct invocation *invocation, const char *kind, struct error *err);
