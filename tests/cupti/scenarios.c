/* The small CUDA programs that the tests record: `cupti_scenario NAME`. */
#include "program.h"

#include "tests/recorder/programs/scenario.h"

#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>
#include <warplog.h>

static void synchronize(cuda_function function, CUpti_ActivitySynchronizationType type,
                        uint32_t context, uint32_t stream, uint32_t event) {
    uint64_t start = gpu_clock();
    ADD(CUpti_ActivitySynchronization, CUPTI_ACTIVITY_KIND_SYNCHRONIZATION, type, start,
        start + 900, call(function), context, stream, event);
}

static void copy(uint8_t direction, uint8_t from, uint8_t to, uint64_t bytes) {
    uint64_t start = gpu_clock();
    ADD(CUpti_ActivityMemcpy5, CUPTI_ACTIVITY_KIND_MEMCPY, direction, from, to, .bytes = bytes,
        .start = start, .end = start + 300, .streamId = STREAM,
        .correlationId = call(RUNTIME(cudaMemcpyAsync_ptsz_v7000)));
}

static void work(void) {
    start_cuda(2);
    ADD(CUpti_ActivityStream, CUPTI_ACTIVITY_KIND_STREAM, 2, 9, (uint32_t)-3,
        CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING, call(RUNTIME(cudaStreamCreate_v3020)));
    nvtxRangePushA("step");
    sleep_ns(MILLISECOND);
    launch("_Z5scaleIfEvPT_i", 5000);
    sleep_ns(MILLISECOND);
    nvtxRangePop();
    launch("f", 6000);
    launch("_Znot_a_symbol", 7000);
    copy(CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE,
         CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, 100);
    copy(CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
         CUPTI_ACTIVITY_MEMORY_KIND_PINNED, 200);
    uint64_t now = gpu_clock();
    ADD(CUpti_ActivityMemcpyPtoP4, CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_MEMCPY_KIND_PTOP,
        .bytes = 300, .start = now, .end = now + 400, .deviceId = 1, .streamId = 9,
        .correlationId = call(DRIVER(cuMemcpyDtoDAsync_v2)));
    ADD(CUpti_ActivityMemset4, CUPTI_ACTIVITY_KIND_MEMSET, .bytes = 400, .start = now,
        .end = now + 500, .streamId = STREAM, .correlationId = call(RUNTIME(cudaMemset_v3020)));
    call(RUNTIME(cudaGetDevice_v3020));
    call(RUNTIME(cudaGetLastError_v3020));
    call(DRIVER(cuCtxGetCurrent));
    synchronize(RUNTIME(cudaStreamQuery_v3020),
                CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE, 1, STREAM, UINT32_MAX);
    synchronize(RUNTIME(cudaStreamSynchronize_v3020),
                CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE, 2, 9, UINT32_MAX);
    /* "No stream", before and since CUDA 13.2. */
    synchronize(RUNTIME(cudaDeviceSynchronize_v3020),
                CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_CONTEXT_SYNCHRONIZE, 1, UINT32_MAX, UINT32_MAX);
    synchronize(DRIVER(cuCtxSynchronize), CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_CONTEXT_SYNCHRONIZE,
                1, 0, UINT32_MAX);
}

static void bad_records(void) {
    static char reused_name[] = "first";
    last_correlation = UINT32_MAX - 1;
    start_cuda(1);
    launch(reused_name, 1);
    WAIT_UNTIL(machine.buffers_held == 0);
    memcpy(reused_name, "again", sizeof reused_name);
    launch(reused_name, 2);
    CUpti_ActivityKernel9 kernel = kernel_record("reversed", 0, 0);
    kernel.end--;
    add_record(&kernel, sizeof kernel, NULL);
    kernel.name = NULL;
    kernel.start = kernel.end = 0;
    add_record(&kernel, sizeof kernel, NULL);
    machine.cupti->drop_records(12);
}

static void record_event_twice(int thread) {
    (void)thread;
    launch_unfinished("holds this buffer back", 1000);
    for (uint32_t stream = 8; stream <= 9; stream++) {
        ADD(CUpti_ActivityCudaEvent, CUPTI_ACTIVITY_KIND_CUDA_EVENT,
            call(RUNTIME(cudaEventRecord_v3020)), 2, stream, .eventId = 5);
    }
}

/* The wait is delivered before the records of its event, and along with a later one. */
static void event_waits(void) {
    start_cuda(2);
    on_threads(1, record_event_twice);
    synchronize(RUNTIME(cudaStreamWaitEvent_v3020),
                CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_WAIT_EVENT, 1, STREAM, 5);
    ADD(CUpti_ActivityCudaEvent, CUPTI_ACTIVITY_KIND_CUDA_EVENT,
        call(RUNTIME(cudaEventRecord_v3020)), 1, 3, .eventId = 5);
    synchronize(RUNTIME(cudaEventQuery_v3020),
                CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE, 1, UINT32_MAX, 5);
    synchronize(RUNTIME(cudaEventSynchronize_v3020),
                CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE, 1, UINT32_MAX, 5);
    synchronize(RUNTIME(cudaEventSynchronize_v3020),
                CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE, 1, UINT32_MAX, 6);
    synchronize(RUNTIME(cudaStreamSynchronize_v3020),
                CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_WAIT_EVENT, 1, STREAM, UINT32_MAX);
    wait_for_flush();
    machine.cupti->finish_work();
}

static void launch_many(int thread) {
    static const char *const names[] = {"a", "b", "c"};
    for (int i = 0; i < 10000; i++) {
        launch(names[thread], 10);
    }
}

static void many_threads(void) {
    start_cuda(1);
    on_threads(3, launch_many);
}

static void launch_in_range(const char *name) {
    nvtxRangePushA(name);
    sleep_ns(MILLISECOND);
    launch_unfinished(name, 1000);
    sleep_ns(MILLISECOND);
    nvtxRangePop();
}

/* One buffer holds work from before and after the wall clock is set an hour forward. */
static void clock_step(void) {
    start_cuda(1);
    launch_in_range("before");
    machine.clock_step_ns = 3600 * SECOND;
    launch_in_range("just after");
    wait_for_flush();
    launch_in_range("later");
    machine.cupti->finish_work();
}

static void killed(void) {
    start_cuda(1);
    launch("delivered", 1000);
    allocate(4096, 512);
    WAIT_UNTIL(machine.buffers_held == 0);
    launch_unfinished("withheld", 1000);
    raise(SIGKILL);
}

static void hung(void) {
    start_cuda(1);
    launch_unfinished("hung", 1000);
    launch("finished", 2000);
    WAIT_UNTIL(machine.forced_flushes > 0);
    raise(SIGKILL);
}

/* A kernel runs for longer than a buffer may stand still. Then it ends, or the program is killed.
 */
static void stalled(void) {
    start_cuda(1);
    launch_unfinished("slow", 1000);
    launch("finished", 2000);
    allocate(4096, 512);
    WAIT_UNTIL(machine.early_reads > 0 || machine.forced_flushes > 0);
    wait_for_flush();
    if (getenv("KILLED") != NULL) {
        raise(SIGKILL);
    }
    machine.cupti->finish_work();
}

static void *finish_during_exit(void *unused) {
    wait_for_flush();
    machine.cupti->finish_work();
    return unused;
}

static void running_at_exit(void) {
    pthread_t device;
    start_cuda(1);
    launch_unfinished("last", 1000);
    pthread_create(&device, NULL, finish_during_exit, NULL);
    pthread_detach(device);
}

/* LLVM 14's leak check hangs in a child if another thread was in malloc during the fork. */
static bool is_forked_child;
__attribute__((visibility("default"))) int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void) {
    return is_forked_child;
}

/* As a DataLoader's worker does, the child ends normally while the parent has buffers out. */
static void forks(void) {
    start_cuda(1);
    launch_unfinished("before", 1000);
    WAIT_UNTIL(machine.is_loading_nvml || machine.power_readings > 0);
    pid_t child = fork();
    if (child == 0) {
        is_forked_child = true;
        rule(!machine.is_loading_nvml, "a child inherits no half-loaded library");
        nvtxMarkA("child");
        call_back_around(RUNTIME(cudaFree_v3020), 99, NULL, CUDA_ERROR_NOT_INITIALIZED);
        exit(0);
    }
    int status = 1;
    waitpid(child, &status, 0);
    rule(status == 0, "the child ends well");
    machine.cupti->finish_work();
    launch("after", 1000);
}

static void launch_as_theirs(int thread) {
    (void)thread;
    launch("theirs", 1000);
    call(RUNTIME(cudaDeviceSynchronize_v3020));
}

static void taken_over(void) {
    start_cuda(1);
    launch("ours", 1000);
    WAIT_UNTIL(machine.buffers_held == 0);
    machine.cupti->take_buffers_over();
    on_threads(1, launch_as_theirs);
}

/* A buffer of ours is still out. Ends once the other tool's buffers are no longer flushed. */
static void taken_over_while_busy(void) {
    start_cuda(1);
    launch_unfinished("ours", 1000);
    wait_for_flush();
    machine.cupti->take_buffers_over();
    on_threads(1, launch_as_theirs);
    for (int flushes = 0; flushes != machine.flushes; sleep_ns(400 * MILLISECOND)) {
        flushes = machine.flushes;
        rule(flushes < 30, "another tool's buffers are soon left alone");
    }
}

/* Until the GPU has been sampled over a whole interval, or it is plain that it won't be. */
static void sampled(void) {
    start_cuda(1);
    nvtxMarkA("running");
    launch("work", 1000);
    int64_t patience = getenv("UNSAMPLED") ? monotonic_ns() + 500 * MILLISECOND : INT64_MAX;
    WAIT_UNTIL(machine.power_readings >= 3 || monotonic_ns() > patience);
}

static void counted(void) {
    start_cuda(1);
    WAIT_UNTIL(machine.counter_decodes > 0);
}

/* With a buffer still out, and a GPU being sampled. */
static void fatal_error(void) {
    start_cuda(1);
    launch("delivered", 1000);
    WAIT_UNTIL(machine.buffers_held == 0 && machine.power_readings >= 2);
    launch_unfinished("withheld", 1000);
    machine.cupti->call_back(CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR,
                             &(CUpti_StateData){.notification.message = "no memory"});
    machine.has_met_fatal_error = true;
    rule(!warplog_traces_cuda(), "the program is told to record its own calls");
}

static void do_a_bit(const char *name) {
    static uint64_t address;
    nvtxRangePushA(name);
    launch(name, 1000);
    allocate(address += 4096, 512);
    warplog_counter(warplog_intern(name), 1);
    nvtxRangePop();
}

static void profiler_api(void) {
    start_cuda(1);
    do_a_bit("before");
    for (int round = 0; round < 2; round++) {
        call(DRIVER(cuProfilerStart));
        call(RUNTIME(cudaProfilerStart_v4000));
        do_a_bit("inside");
        call(RUNTIME(cudaGetDevice_v3020));
        call(RUNTIME(cudaProfilerStop_v4000));
        do_a_bit("outside");
    }
}

static void named_range(void) {
    start_cuda(1);
    do_a_bit("before");
    nvtxRangePushA("wanted");
    do_a_bit("pushed");
    do_a_bit("pushed");
    launch_unfinished("ends later", 1000);
    nvtxRangePop();
    machine.cupti->finish_work();
    do_a_bit("between");
    nvtxRangeId_t range = nvtxRangeStartA("wanted");
    do_a_bit("started");
    nvtxRangeEnd(range);
    warplog_stage_begin(0, warplog_intern("wanted"));
    do_a_bit("staged");
    warplog_stage_end();
    do_a_bit("after");
}

/* For a window from 200 to 600 ms. */
static void delayed(void) {
    start_cuda(1);
    for (int64_t now = 0; now < 700 * MILLISECOND || warplog_traces_cuda();
         sleep_ns(5 * MILLISECOND)) {
        now = warplog_now();
        do_a_bit("bit");
    }
    do_a_bit("after");
}

const scenario scenarios[] = {
    SCENARIO(work),         SCENARIO(bad_records), SCENARIO(event_waits),
    SCENARIO(many_threads), SCENARIO(clock_step),  SCENARIO(killed),
    SCENARIO(hung),         SCENARIO(stalled),     SCENARIO(running_at_exit),
    SCENARIO(forks),        SCENARIO(taken_over),  SCENARIO(taken_over_while_busy),
    SCENARIO(sampled),      SCENARIO(counted),     SCENARIO(fatal_error),
    SCENARIO(profiler_api), SCENARIO(named_range), SCENARIO(delayed),
    SCENARIO(memory),       SCENARIO(graphs),      {0},
};
