/* Spreads heat along a rod that is split between ranks, and checks at each step that none is lost.
 * The argument names a rank that is given a slow "diffuse" stage.
 *
 *     mpirun -n 4 warplog record -o 'run.%q{OMPI_COMM_WORLD_RANK}.db' -- warplog-sample-mpi 2
 *     warplog report ranks run.*.db
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <warplog.h>

enum {
    CELLS = 20000,
    STEPS = 20,
    PLANTED_DELAY_NS = 20000000
};

/* The first and last cell are copies of the neighbours' edges. */
static double rod[CELLS + 2];

static void exchange_edges(int rank, int size) {
    int left = (rank + size - 1) % size, right = (rank + 1) % size;
    MPI_Sendrecv(&rod[1], 1, MPI_DOUBLE, left, 0, &rod[CELLS + 1], 1, MPI_DOUBLE, right, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(&rod[CELLS], 1, MPI_DOUBLE, right, 0, &rod[0], 1, MPI_DOUBLE, left, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Returns this rank's heat. */
static double diffuse(void) {
    static double next[CELLS + 2];
    double heat = 0;
    for (int i = 1; i <= CELLS; i++) {
        next[i] = (rod[i - 1] + 2 * rod[i] + rod[i + 1]) / 4;
        heat += next[i];
    }
    memcpy(rod, next, sizeof rod);
    return heat;
}

/* The step numbers the collective alike on every rank, which lets `ranks` tell waiting from work.
 */
static double total_heat(double heat, int step) {
    double total = 0;
    int64_t start_ns = warplog_now();
    MPI_Allreduce(&heat, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    warplog_collective(warplog_intern("world"), step, start_ns, warplog_now() - start_ns);
    return total;
}

int main(int count, char **arguments) {
    int rank = 0, size = 1;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    bool is_slow = count > 1 && strtol(arguments[1], NULL, 10) == rank;
    rod[1] = rank == 0 ? 1000 : 0;
    MPI_Barrier(MPI_COMM_WORLD);

    for (int step = 0; step < STEPS; step++) {
        warplog_run run = warplog_pipeline_begin(warplog_intern("step"));
        warplog_stage_begin(run, warplog_intern("exchange"));
        exchange_edges(rank, size);
        warplog_stage_end();

        warplog_stage_begin(run, warplog_intern("diffuse"));
        double heat = diffuse();
        if (is_slow) {
            nanosleep(&(struct timespec){.tv_nsec = PLANTED_DELAY_NS}, NULL);
        }
        warplog_stage_end();

        warplog_stage_begin(run, warplog_intern("reduce"));
        double total = total_heat(heat, step);
        warplog_stage_end();
        warplog_pipeline_end(run);
        if (total < 999.999 || total > 1000.001) {
            fprintf(stderr, "warplog-sample-mpi: the rod holds %g, not 1000\n", total);
            MPI_Abort(MPI_COMM_WORLD, 1);
        }
    }
    MPI_Finalize();
    return 0;
}
