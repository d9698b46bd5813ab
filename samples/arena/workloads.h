/* What drives the allocator. A workload returns false at the first request that fails. */
#ifndef SAMPLE_WORKLOADS_H
#define SAMPLE_WORKLOADS_H

#include "allocator.h"

#define KIB ((uint64_t)1 << 10)
#define MIB ((uint64_t)1 << 20)
/* Of any request or option, which keeps sums from overflowing. */
#define LARGEST_SIZE ((uint64_t)1 << 50)

/* ---- A model server: weights, a cache per session, and scratch memory per step ---- */

#define SERVER_CAPACITY (11 * MIB)

typedef struct {
    uint64_t steps;
    uint64_t leaked_bytes;  /* in each step */
    uint64_t compact_every; /* steps, needed or not; 0 for never */
} server_options;

bool serve(allocator *arena, const server_options *options);

/* ---- A CSV file of `action,id,bytes`, where the action is `alloc` or `free` ---- */

typedef struct {
    bool frees;
    size_t allocation; /* for a free, the index of the request that it undoes */
    uint64_t bytes;
    block *held;
} request;

typedef struct {
    request *items; /* the caller frees it */
    size_t count, capacity;
} request_list;

/* Says why on stderr and returns false for a file that can't be used. */
bool read_requests(const char *path, request_list *requests);
/* The most bytes that are ever live. */
uint64_t peak_of_requests(const request_list *requests, uint64_t alignment);
bool replay_requests(allocator *arena, request_list *requests);

/* Reads a whole number up to LARGEST_SIZE, which may end in K, M, G or T (powers of 1024). */
bool parse_size(const char *text, uint64_t *size);

#endif
