#include "store/db/guard.h"

#include <pthread.h>
#include <signal.h>

#include "base/file.h"

static _Thread_local struct seal *watched;
static struct sigaction earlier_bus, earlier_segv;

static void give_up(struct seal *seal)
{
	const char *const parts[] = {
		program_invocation_short_name, ": reading the store ", seal->dir,
		" failed, so it may be damaged; run `autotune check` on it\n"
	};

	seal_break(seal);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		write_all(STDERR_FILENO, parts[i], strlen(parts[i]));
	_exit(EXIT_FAILURE);
}

static void on_signal(int number)
{
	if (watched)
		give_up(watched);
	sigaction(number, number == SIGBUS ? &earlier_bus : &earlier_segv, NULL);
	raise(number);
}

static void on_assertion(MDB_env *env, const char *message)
{
	(void)env, (void)message;
	if (watched)
		give_up(watched);
}

static void catch_signals(void)
{
	const struct sigaction action = { .sa_handler = on_signal };

	sigaction(SIGBUS, &action, &earlier_bus);
	sigaction(SIGSEGV, &action, &earlier_segv);
}

void guard_install(MDB_env *env)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, catch_signals);
	mdb_env_set_assert(env, on_assertion);
}

void guard_watch(struct seal *seal)
{
	watched = seal;
}
