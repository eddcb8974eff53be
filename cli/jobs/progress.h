/* A job's progress on standard error: one line redrawn on a terminal, and a few lines in a log. */
#pragma once

#include "protocol/job.h"

struct progress {
	bool is_shown;
	double elapsed; /* as the job had it at the last look */
	double seen_at; /* when that was first seen */
	double printed_at;
	int printed_tenths;
};

void progress_show(struct progress *progress, const struct job *job);
void progress_end(struct progress *progress);
