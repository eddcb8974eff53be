#include "measure/runner/isolate.h"

#include <signal.h>
#include <stdalign.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/process.h"
#include "protocol/channel.h"

struct mailbox {
	bool finished;
	int status;
	struct error error;
	alignas(max_align_t) char result[];
};

static void leave_worker_behind(void)
{
	close(WORKER_CHANNEL_FD);
	for (int number = 1; number < SIGSYS; number++)
		signal(number, SIG_DFL);
}

bool has_living_children(void)
{
	pid_t reaped;

	while ((reaped = waitpid(-1, NULL, WNOHANG | __WALL)) > 0)
		continue;
	return reaped == 0;
}

int isolate(int (*function)(void *context, void *result, struct error *err), void *context,
	    void *result, size_t result_size, struct isolation *out, struct error *err)
{
	size_t size = sizeof(struct mailbox) + result_size;
	struct mailbox *mailbox =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int status = 0;
	pid_t child;

	if (mailbox == MAP_FAILED)
		return fail_errno(err, "cannot share memory with a child");
	child = fork();
	if (child == 0) {
		leave_worker_behind();
		mailbox->status = function(context, mailbox->result, &mailbox->error);
		mailbox->finished = true;
		_exit(0);
	}
	if (child < 0) {
		status = fail_errno(err, "cannot fork");
	} else {
		out->wait_status = process_wait(child);
		out->finished = mailbox->finished;
		memcpy(result, mailbox->result, result_size);
		*err = mailbox->error;
		status = mailbox->status;
	}
	munmap(mailbox, size);
	return status;
}
