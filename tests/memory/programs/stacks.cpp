// Allocates from two places, through a function that is inlined. Its test knows the line numbers.
#include <warplog.h>

namespace model {

inline __attribute__((always_inline)) void take(warplog_arena arena, uint64_t address,
                                                uint64_t bytes) {
    warplog_arena_alloc(arena, address, bytes, 0);
    __asm__ volatile(""); // keeps the call from becoming a jump
}

__attribute__((noinline)) void load(warplog_arena arena, uint64_t address) {
    take(arena, address, 100);
}

} // namespace model

int main() {
    warplog_arena arena = warplog_arena_create("pool", WARPLOG_HOST);
    for (volatile uint64_t index = 1; index <= 3; index = index + 1) {
        model::load(arena, index * 1000);
    }
    model::take(arena, 5000, 7);
    warplog_arena_alloc_detailed(arena, 6000, 16, warplog_intern("named"), 9, 4);
    warplog_arena_fail(arena, 1, 0);
    return 0;
}
