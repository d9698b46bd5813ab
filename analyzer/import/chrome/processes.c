/* Pids and tids, which in these files may be text, devices, or mere labels for the viewer's rows.
 * Only a pid with host events becomes a process. */
#include "analyzer/import/chrome/import.h"

/* Numbers for text ids start here, far above real ones. */
#define FIRST_TEXT_ID INT64_C(1000000000000000)

int64_t read_identifier(chrome_import *import, const field_set *event, field_id field) {
    text_view text = field_text(event, field);
    int64_t number = text.length > 0 ? field_integer(event, field) : 0;
    if (number != CELL_NULL) {
        return number;
    }
    number = dictionary_add(&import->text_ids, text.bytes, text.length, NULL);
    return number < 0 ? CELL_NULL : FIRST_TEXT_ID + number;
}

/* The text that an id stands for, as a name. CELL_NULL if it is a real number. */
static int64_t identifier_name(const chrome_import *import, int64_t id) {
    if (id < FIRST_TEXT_ID || (size_t)(id - FIRST_TEXT_ID) >= import->text_ids.ends.count) {
        return CELL_NULL;
    }
    return store_name(import->trace,
                      dictionary_key(&import->text_ids, (size_t)(id - FIRST_TEXT_ID), NULL));
}

file_process *find_process(const chrome_import *import, int64_t pid) {
    const int64_t *place = map_find(&import->process_places, pid);
    return place ? &import->processes.items[*place - 1] : NULL;
}

static file_process *meet_process(chrome_import *import, int64_t pid) {
    if (map_find(&import->process_places, pid) == NULL) {
        file_process met = {pid, identifier_name(import, pid), CELL_NULL, false};
        int64_t *place =
            array_push(&import->processes, met) ? map_insert(&import->process_places, pid) : NULL;
        if (place == NULL) {
            return NULL;
        }
        *place = (int64_t)import->processes.count;
    }
    return find_process(import, pid);
}

bool gather_metadata(chrome_import *import, const field_set *event, failure *error) {
    text_view what = field_text(event, FIELD_NAME);
    text_view label = field_text(event, FIELD_LABEL);
    bool names_process = text_is(what, "process_name");
    if (label.length == 0 || !(names_process || text_is(what, "thread_name"))) {
        return true;
    }
    thread_row named = {read_identifier(import, event, FIELD_PID),
                        read_identifier(import, event, FIELD_TID),
                        store_name_bytes(import->trace, label.bytes, label.length)};
    file_process *process = named.process == CELL_NULL ? NULL : meet_process(import, named.process);
    if (process == NULL || named.thread == CELL_NULL) {
        return fail_memory(error);
    }
    if (names_process) {
        process->name = named.name;
        return true;
    }
    return array_push(&import->thread_names, named) || fail_memory(error);
}

static bool is_on_host(const lane_key *lane) {
    return lane->kind <= LANE_CALL || lane->kind >= LANE_MEMORY;
}

/* PyTorch gives pid 0 to the Python frames of a thread that it doesn't know. */
static bool is_stray_python(const chrome_import *import, const lane_key *lane) {
    return lane->pid == 0 && lane->kind == LANE_RANGE && lane->detail != CELL_NULL &&
           import->main_process != CELL_NULL;
}

static int64_t add_process(chrome_import *import, const field_set *header, int64_t pid,
                           int64_t name) {
    text_view host = field_text(header, FIELD_HOST);
    process_row row = PROCESS_ROW_EMPTY;
    row.pid = pid;
    row.name = name;
    row.host = host.length ? store_name_bytes(import->trace, host.bytes, host.length) : CELL_NULL;
    row.rank = field_count(header, FIELD_RANK);
    row.world_size = field_count(header, FIELD_WORLD_SIZE);
    return store_add_process(import->trace, &row);
}

static bool place_lane(chrome_import *import, const field_set *header, event_lane *lane) {
    if (is_stray_python(import, &lane->key)) {
        lane->process = import->main_process;
        return true;
    }
    file_process *owner = meet_process(import, lane->key.pid);
    if (owner == NULL) {
        return false;
    }
    if (owner->process == CELL_NULL) {
        bool is_text = identifier_name(import, owner->pid) != CELL_NULL;
        owner->process = add_process(import, header, is_text ? CELL_NULL : owner->pid, owner->name);
    }
    lane->process = owner->process;
    if (import->main_process == CELL_NULL) {
        import->main_process = owner->process;
    }
    if (lane->key.kind == LANE_CALL && !owner->has_calls) {
        owner->has_calls = true;
        import->calling_processes++;
    }
    thread_row thread = {owner->process, lane->key.tid, identifier_name(import, lane->key.tid)};
    if (thread.name != CELL_NULL) {
        store_append(import->trace, TABLE_THREAD_ROWS, &thread);
    }
    return true;
}

/* The first process to be placed is the main one: that with calls, else that with operators. */
static int turn_of(const lane_key *lane) {
    if (!is_on_host(lane)) {
        return 3;
    }
    if (lane->kind == LANE_CALL) {
        return 0;
    }
    return lane->detail == CELL_NULL || lane->pid != 0 ? 1 : 2;
}

bool write_processes(chrome_import *import, const field_set *header, failure *error) {
    import->main_process = CELL_NULL;
    for (size_t i = 0; i < 4 * import->lanes.count; i++) {
        event_lane *lane = &import->lanes.items[i % import->lanes.count];
        if (turn_of(&lane->key) != (int)(i / import->lanes.count)) {
            continue;
        }
        if (!is_on_host(&lane->key)) {
            if (import->main_process == CELL_NULL) {
                import->main_process = add_process(import, header, CELL_NULL, CELL_NULL);
            }
            lane->process = import->main_process;
        } else if (!place_lane(import, header, lane)) {
            return fail_memory(error);
        }
    }
    for (size_t i = 0; i < import->thread_names.count; i++) {
        thread_row thread = import->thread_names.items[i];
        thread.process = find_process(import, thread.process)->process;
        if (thread.process != CELL_NULL) {
            store_append(import->trace, TABLE_THREAD_ROWS, &thread);
        }
    }
    return true;
}
