/* Runs a random kernel on the host: `host GROUPS ITEMS S T` reads `in`, and writes `out.expected`
   and `totals.expected`. Work-items are coroutines that take turns at barriers. It fails if their
   order matters, or if they pass different numbers of barriers. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

enum { MOST_ITEMS = 1024, MOST_GROUPS = 4, STACK_BYTES = 1 << 16, IN_BYTES = 2048, SECONDS = 20 };

typedef struct {
    _Alignas(16) unsigned out[MOST_GROUPS * MOST_ITEMS * 8];
    unsigned totals[16];
} Results;

void test(unsigned *out, unsigned *totals, const unsigned *in, unsigned s, unsigned t);

static _Alignas(16) unsigned in[IN_BYTES / 4];
static unsigned groups, items, s, t, group, item, ended;
static Results both[2], *results;
static ucontext_t scheduler, contexts[MOST_ITEMS];
static char stacks[MOST_ITEMS][STACK_BYTES];

unsigned host_item(void) { return item; }
unsigned host_group(void) { return group; }
void barrier(void) { swapcontext(&contexts[item], &scheduler); }

static void fail(const char *why) {
    fprintf(stderr, "%s\n", why);
    exit(1);
}

static void work(void) {
    test(results->out, results->totals, in, s, t);
    ended++;
}

static void run_group(int backwards) {
    for (item = 0; item < items; item++) {
        getcontext(&contexts[item]);
        contexts[item].uc_stack = (stack_t){.ss_sp = stacks[item], .ss_size = STACK_BYTES};
        contexts[item].uc_link = &scheduler;
        makecontext(&contexts[item], work, 0);
    }
    for (ended = 0; ended < items;) {
        if (ended) fail("some work-items end while others wait at a barrier");
        for (unsigned turn = 0; turn < items; turn++) {
            item = backwards ? items - 1 - turn : turn;
            swapcontext(&scheduler, &contexts[item]);
        }
    }
}

static void save(const char *name, const void *bytes, size_t size) {
    FILE *file = fopen(name, "wb");
    if (!file || fwrite(bytes, size, 1, file) != 1 || fclose(file)) fail("cannot write the results");
}

int main(int count, char **arguments) {
    if (count != 5) fail("usage: host GROUPS ITEMS S T");
    unsigned *numbers[] = {&groups, &items, &s, &t};
    for (int index = 0; index < 4; index++) *numbers[index] = strtoul(arguments[index + 1], 0, 0);
    if (groups > MOST_GROUPS || items > MOST_ITEMS) fail("the grid is too large");
    FILE *file = fopen("in", "rb");
    if (!file || fread(in, sizeof in, 1, file) != 1) fail("cannot read `in`");

    alarm(SECONDS);
    for (int backwards = 0; backwards < 2; backwards++) {
        results = &both[backwards];
        for (unsigned turn = 0; turn < groups; turn++) {
            group = backwards ? groups - 1 - turn : turn;
            run_group(backwards);
        }
    }
    if (memcmp(&both[0], &both[1], sizeof(Results))) fail("the kernel has a data race");
    save("out.expected", results->out, groups * items * 32);
    save("totals.expected", results->totals, sizeof results->totals);
}
