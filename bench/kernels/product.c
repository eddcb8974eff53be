#include "bench/kernels/product.h"

#include <dlfcn.h>
#include <link.h>
#include <math.h>

#include "base/file.h"
#include "base/paths.h"

#define CHECKED_ELEMENTS 2000

float *random_matrix(int64_t count, struct random *random)
{
	float *matrix = aligned_alloc(4096, roundup((size_t)count * sizeof(float), 4096));

	for (int64_t i = 0; matrix && i < count; i++)
		matrix[i] = (float)random_below(random, 1 << 24) / 0x1p23F - 1;
	return matrix;
}

bool product_is_right(const struct product *p)
{
	struct random random = { 1 };

	for (int sample = 0; sample < CHECKED_ELEMENTS; sample++) {
		int64_t at = p->m * p->n - 1 -
			     (sample ? (int64_t)random_below(&random, (uint64_t)(p->m * p->n)) : 0);
		double sum = 0;

		for (int64_t i = 0; i < p->k; i++)
			sum += (double)p->a[at / p->n * p->k + i] * p->b[i * p->n + at % p->n];
		if (!(fabs(sum - p->c[at]) <=
		      (1e-4 + p->rounding) * sqrt((double)p->k) + p->rounding * fabs(sum)))
			return false;
	}
	return true;
}

/* The loader would give all copies one instance of each static member of a C++ template. */
static void unshare_symbols(char *image)
{
	const ElfW(Ehdr) *header = (const void *)image;
	const ElfW(Shdr) *sections = (const void *)(image + header->e_shoff);

	for (size_t i = 0; i < header->e_shnum; i++) {
		ElfW(Sym) *symbols = (void *)(image + sections[i].sh_offset);

		if (sections[i].sh_type != SHT_DYNSYM)
			continue;
		for (size_t j = 0; j < sections[i].sh_size / sizeof(*symbols); j++)
			if (ELF64_ST_BIND(symbols[j].st_info) == STB_GNU_UNIQUE)
				symbols[j].st_info = ELF64_ST_INFO(
					STB_GLOBAL, ELF64_ST_TYPE(symbols[j].st_info));
	}
}

/* The original finds what it needs beside itself, and the copy then finds that loaded. */
int library_load_copy(const char *name, void **library, struct error *err)
{
	static unsigned copies;
	autofree char *copy =
		format_string("%s/peer-%ld-%u.so", path_of_temporaries(), (long)getpid(), copies++);
	void *original = dlopen(name, RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
	autotext bytes = { 0 };
	struct link_map *map;

	if (!original || dlinfo(original, RTLD_DI_LINKMAP, &map) < 0)
		return fail(err, ERR_FAILED, "%s", dlerror());
	if (!copy)
		return fail_memory(err);
	if (file_read(map->l_name, SIZE_MAX, &bytes, err) < 0)
		return failure(err);
	unshare_symbols(bytes.data);
	if (file_write(copy, bytes.data, bytes.length, err) < 0)
		return failure(err);
	*library = dlopen(copy, RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
	unlink(copy);
	return *library ? 0 : fail(err, ERR_FAILED, "%s", dlerror());
}
