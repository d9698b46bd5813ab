/* A program that knows NVTX and nothing of warplog. */
#include "tests/recorder/programs/scenario.h"

#include <nvtx3/nvToolsExt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static nvtxEventAttributes_t event_of(nvtxMessageType_t type, nvtxMessageValue_t message) {
    return (nvtxEventAttributes_t){.version = NVTX_VERSION,
                                   .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .messageType = (int32_t)type,
                                   .message = message};
}

static nvtxRangeId_t crossing;

static void end_elsewhere(int number) {
    (void)number;
    nvtxNameOsThreadW((uint32_t)gettid(), L"wörker");
    nvtxRangeEnd(crossing);
}

static void push_at_exit(void) {
    nvtxRangePushA("at exit");
    nvtxRangePop();
}

static void every_form(void) {
    atexit(push_at_exit);
    char changing[] = "outer";
    nvtxRangePushA(changing);
    memset(changing, '?', 5);
    nvtxRangePushW(L"wide € \U0001F600");
    nvtxMarkA("mark");
    nvtxRangePop();

    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    nvtxEventAttributes_t registered = event_of(
        NVTX_MESSAGE_TYPE_REGISTERED,
        (nvtxMessageValue_t){.registered = nvtxDomainRegisterStringA(domain, "registered")});
    nvtxDomainRangePushEx(domain, &registered);
    nvtxRangePop(); /* ends "outer": domains nest apart */
    nvtxDomainMarkEx(domain, &registered);
    nvtxDomainRangePop(domain);

    nvtxEventAttributes_t plain =
        event_of(NVTX_MESSAGE_TYPE_ASCII, (nvtxMessageValue_t){.ascii = "crossing"});
    crossing = nvtxRangeStartEx(&plain);
    on_threads(1, end_elsewhere);
    nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, &registered));
    nvtxDomainDestroy(domain);
}

static void push_and_pop(int number) {
    for (int i = 0; i < 10000; i++) {
        char name[32];
        snprintf(name, sizeof name, "range %d", number * 100 + i % 100);
        nvtxRangePushA(name);
        nvtxRangePop();
    }
}

/* Runs its argument, a shell command, while a range is open. */
static void ranges_then_command(void) {
    nvtxRangePushA("whole");
    on_threads(4, push_and_pop);
    shell(scenario_arguments[0]);
    nvtxRangePop();
}

static void kills_its_group(void) {
    nvtxRangePushA("epoch");
    nvtxRangeStartA("download");
    on_threads(4, push_and_pop);
    nvtxRangePushA("backward");
    kill(0, SIGKILL);
}

const scenario scenarios[] = {
    SCENARIO(every_form), SCENARIO(ranges_then_command), SCENARIO(kills_its_group), {0}};
