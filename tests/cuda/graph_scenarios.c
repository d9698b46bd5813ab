/* graph_scenarios NAME uses <warplog_cuda.h> on the stand-in runtime, for test_cuda_graphs.c. */
#include "stand_in/stand_in.h"

#include "base/clock.h"
#include "tests/recorder/programs/scenario.h"

#include <sys/wait.h>
#include <warplog_cuda.h>

#define MICROSECOND (MILLISECOND / 1000)

cudaError_t launch_on_own_stream(cudaGraphExec_t graph);

static cudaStream_t new_stream(void) {
    cudaStream_t stream = NULL;
    EXPECT(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
    return stream;
}

static void launch(const char *name, int count, int64_t duration_ns, cudaStream_t stream) {
    cudaGraphExec_t graph = stand_in_graph(duration_ns);
    for (int i = 0; i < count; i++) {
        EXPECT(warplog_cuda_graph_launch(warplog_intern(name), graph, stream, 5) == cudaSuccess);
    }
}

static void synchronize(cudaStream_t stream) {
    EXPECT(warplog_cuda_stream_synchronize(stream) == cudaSuccess);
}

static void basic(void) {
    cudaStream_t stream = new_stream();
    launch("long", 3, 125 * MILLISECOND, stream);
    synchronize(stream);
    for (int i = 0; i < 100; i++) {
        launch("short", 1, 125 * MICROSECOND, NULL);
        EXPECT(warplog_cuda_device_synchronize() == cudaSuccess);
    }
    EXPECT(stand_in.events <= 2 * (3 + 1) + stand_in.anchors); /* one timer for each in flight */
}

static void not_recording(void) {
    launch("g", 10, 0, NULL);
    synchronize(NULL);
    EXPECT(warplog_close() <= 0 && stand_in.events == 0 && stand_in.queries == 0);
}

static void full_pool(void) {
    cudaStream_t stream = new_stream();
    stand_in_hold(stream, true);
    launch("g", 4096 + 10, 0, stream);
    EXPECT(stand_in.events <= 2 * 4096 + stand_in.anchors && stand_in.queries <= 2 * (4096 + 10));
    stand_in_hold(stream, false);
    launch("g", 1, 0, stream);
}

static void stuck_stream(void) {
    cudaStream_t stuck = new_stream();
    cudaStream_t moving = new_stream();
    stand_in_hold(stuck, true);
    launch("stuck", 2, 0, stuck);
    launch("moving", 5000, 0, moving);
}

static void running_at_exit(void) {
    launch("g", 2, 62500 * MICROSECOND, NULL);
    pid_t child = fork();
    if (child == 0) {
        exit(0);
    }
    int status = -1;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

static void running_at_close(void) {
    EXPECT(warplog_open("t.db", NULL) == 0);
    launch("g", 2, 62500 * MICROSECOND, NULL);
    EXPECT(warplog_close() == 0);
}

static void launch_beside_capture(int thread) {
    (void)thread;
    launch("beside", 3, 0, NULL);
}

static void capture(void) {
    cudaStream_t stream = new_stream();
    cudaGraph_t graph = NULL;
    launch("before", 1, 2 * MILLISECOND, stream);
    EXPECT(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
    launch("captured", 1, 0, stream);
    warplog_cuda_poll();
    on_threads(1, launch_beside_capture);
    EXPECT(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
}

static void errors(void) {
    EXPECT(cudaSetDevice(99) == cudaErrorInvalidDevice);
    stand_in.refuse_events = true;
    launch("no event", 2, 0, NULL);
    stand_in.refuse_events = false;
    launch("timed", 1, 2 * MILLISECOND, NULL);
    synchronize(NULL);
    EXPECT(cudaGetLastError() == cudaErrorInvalidDevice);

    EXPECT(warplog_cuda_graph_launch(warplog_intern("bad"), NULL, NULL, 1) ==
           cudaErrorInvalidValue);
    EXPECT(cudaGetLastError() == cudaErrorInvalidValue);
    EXPECT(warplog_cuda_event_synchronize(NULL) == cudaErrorInvalidResourceHandle);
    EXPECT(cudaGetLastError() == cudaErrorInvalidResourceHandle);

    stand_in_hold(NULL, true);
    launch("faulted", 3, 0, NULL);
    stand_in_fault();
    warplog_cuda_poll();
    EXPECT(cudaGetLastError() == cudaSuccess);
}

static void reset(void) {
    for (int i = 0; i < 2; i++) {
        launch("timed", 1, 0, NULL);
        synchronize(NULL);
        stand_in_hold(NULL, true);
        launch("lost", 1, 0, NULL);
        EXPECT(cudaDeviceReset() == cudaSuccess);
    }
}

static void anchors(void) {
    stand_in.anchor_delay_ns = 20 * MILLISECOND;
    launch("late anchor", 1, 0, NULL);
    while (stand_in.anchors < 2) {
        poll(NULL, 0, 100);
        launch("later", 1, 0, NULL);
    }
}

static void launch_on_both_devices(int thread) {
    (void)thread;
    cudaStream_t streams[2];
    for (int device = 0; device < 2; device++) {
        EXPECT(cudaSetDevice(device) == cudaSuccess);
        streams[device] = new_stream();
    }
    for (int i = 0; i < 50; i++) {
        launch("first device", 1, 15625, streams[0]); /* not the current one */
        launch("second device", 1, 31250, streams[1]);
        EXPECT(launch_on_own_stream(stand_in_graph(62500)) == cudaSuccess);
    }
    synchronize(cudaStreamPerThread);
}

static void threads(void) {
    on_threads(4, launch_on_both_devices);
}

const scenario scenarios[] = {
    SCENARIO(basic),        SCENARIO(not_recording),   SCENARIO(full_pool),
    SCENARIO(stuck_stream), SCENARIO(running_at_exit), SCENARIO(running_at_close),
    SCENARIO(capture),      SCENARIO(errors),          SCENARIO(reset),
    SCENARIO(anchors),      SCENARIO(threads),         {0},
};
