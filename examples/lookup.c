/* cc lookup.c $(pkg-config --cflags --libs libautotune) && ./a.out m=64,n=64,k=64 */
#include <autotune.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	struct autotune *context = autotune_new();
	struct autotune_answer *answer = NULL;
	long long rows;
	int status = 1;

	if (!context)
		return status;
	if (autotune_get(context, "gemm", argc > 1 ? argv[1] : NULL, &answer) < 0) {
		fprintf(stderr, "%s\n", autotune_error(context));
	} else if (autotune_answer_integer(answer, "MR", &rows) == 0) {
		printf("tiles of %lld rows, by %s\n", rows, autotune_answer_match(answer));
		status = 0;
	}
	autotune_answer_free(answer);
	autotune_free(context);
	return status;
}
