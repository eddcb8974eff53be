# `make tune`, then `make`. It builds with the default config until something is tuned.
CFLAGS = -O2 -march=native
WORKLOAD = saxpy.json n=65536 --compiler '$(CC)'

demo: main.c saxpy.c saxpy_config.h
	$(CC) $(CFLAGS) -include saxpy_config.h -o $@ main.c saxpy.c

# Asked on every build, but rewritten only when the answer changes.
saxpy_config.h: FORCE
	@autotune get $(WORKLOAD) --format header -o $@

tune:
	autotune tune $(WORKLOAD)

.PHONY: tune FORCE
