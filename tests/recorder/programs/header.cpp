#include <warplog.h>

int main() {
    warplog_options options{};
    options.size = sizeof options;
    warplog_graph_timing timing = WARPLOG_GRAPH_TIMING_INIT;
    warplog_hardware_sample sample = WARPLOG_HARDWARE_SAMPLE_INIT;
    int status = warplog_open("t.db", &options);
    warplog_counter(warplog_intern("from C++"), 1);
    warplog_graph_record(&timing);
    warplog_hardware_record(&sample);
    return status;
}
