CFLAGS = -std=c17 -Wall -Wextra -g -fsanitize=address,undefined

main: main.c

run: main
	./main

clean:
	rm -f main

.PHONY: run clean
