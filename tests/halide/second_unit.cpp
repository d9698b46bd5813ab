// The adapter as C++, in a translation unit that must share what the first has already recorded.
#include <warplog_halide.h>

extern "C" void record_from_second_unit() {
    warplog_halide_record();
}
