# What the tests of fast sampling preload.

test-programs: build/count_calls.so

build/count_calls.so: tests/programs/count_calls.c
	@mkdir -p $(@D)
	@$(COMPILE) -O1 -g -fno-builtin -ftls-model=initial-exec -fPIC -shared -o $@ $< -ldl
