#include "tests/support/trace_builder.h"

#include "base/array.h"
#include "base/map.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    track_row track;
    arena_identity_row arena;
} place;

struct trace_builder {
    store *trace;
    place defaults;
    map processes, sequences;
};

/* In the order of their ids. */
static const char *const range_kinds[] = {"",      "range",       "async_range", "run",
                                          "stage", "async_stage", NULL};
static const char *const actions[] = {ARENA_ACTION_NAMES};
static const char *const layouts[] = {ARENA_LAYOUT_NAMES};
static const char *const graph_sources[] = {"program", "whole", NULL};

static int position_in(const char *const *words, const char *word) {
    for (int i = 0; words[i] != NULL; i++) {
        if (strcmp(words[i], word) == 0) {
            return i;
        }
    }
    return -1;
}

/* Cuts the next word out of the statement, dropping its quotes. NULL at the end. */
static char *next_word(char **rest, char **equals) {
    char *word = *rest + strspn(*rest, " ");
    char *in = word;
    char *out = word;
    *equals = NULL;
    for (bool quoted = false; *in != '\0' && (quoted || *in != ' '); in++) {
        if (*in == '=' && !quoted && *equals == NULL) {
            *equals = out;
        }
        if (*in == '\'') {
            quoted = !quoted;
        } else {
            *out++ = *in;
        }
    }
    *rest = in + (*in != '\0');
    *out = '\0';
    return in == word ? NULL : word;
}

static cell parse_value(store *trace, column_role role, const char *text) {
    bool is_null = strcmp(text, "-") == 0;
    if (role == COLUMN_REAL) {
        return (cell){.real = is_null ? (double)NAN : strtod(text, NULL)};
    }
    if (is_null || role == COLUMN_NAME) {
        return (cell){store_name(trace, is_null ? NULL : text)};
    }
    char *end = NULL;
    int64_t number = (int64_t)strtoull(text, &end, 0);
    if (*end != '\0') {
        number = position_in(layouts, text);
        number = number >= 0 ? number : position_in(graph_sources, text);
        if (number < 0) {
            fail_msg("'%s' is not a number", text);
        }
    }
    return (cell){number};
}

static bool set_column(store *trace, table_id table, void *row, const char *key, const char *text) {
    const table_description *description = &schema_tables[table];
    for (int column = 0; column < description->column_count; column++) {
        if (strcmp(description->columns[column].name, key) == 0) {
            cell value = parse_value(trace, description->columns[column].role, text);
            memcpy((cell *)row + column, &value, sizeof value);
            return true;
        }
    }
    return false;
}

static void set_place(store *trace, place *where, const char *key, const char *text) {
    if (strcmp(key, "arena") == 0) {
        where->arena.name = parse_value(trace, COLUMN_NAME, text).integer;
    } else if (!set_column(trace, TABLE_TRACK_ROWS, &where->track, key, text) &&
               !set_column(trace, TABLE_ARENA_IDENTITY_ROWS, &where->arena, key, text)) {
        fail_msg("no column is called '%s'", key);
    }
}

static table_id table_of(const char *word) {
    if (position_in(range_kinds, word) > 0) {
        return TABLE_RANGE_ROWS;
    }
    if (position_in(actions, word) >= 0) {
        return TABLE_ARENA_ROWS;
    }
    for (int table = 0; table < TABLE_COUNT; table++) {
        const char *name = schema_tables[table].name;
        if (strncmp(name, word, strlen(word)) == 0 && strcmp(name + strlen(word), "_rows") == 0) {
            return (table_id)table;
        }
    }
    fail_msg("no statement is called '%s'", word);
}

static void note_process(trace_builder *builder, int64_t pid) {
    if (pid != CELL_NULL && map_find(&builder->processes, pid) == NULL) {
        process_row process = PROCESS_ROW_EMPTY;
        process.pid = pid;
        store_add_process(builder->trace, &process);
        assert_non_null(map_insert(&builder->processes, pid));
    }
}

static void place_in_arena(trace_builder *builder, place *where, cell *row, int action) {
    enum {
        SEQUENCE = offsetof(arena_row, sequence) / sizeof(cell),
        ACTION = offsetof(arena_row, action) / sizeof(cell)
    };
    where->arena.process = where->track.process;
    where->arena.device = where->track.device;
    where->track.arena = store_arena(builder->trace, &where->arena);
    int64_t *next = map_insert(&builder->sequences, where->track.arena);
    assert_non_null(next);
    row[ACTION].integer = action;
    if (row[SEQUENCE].integer == -1) {
        row[SEQUENCE].integer = *next;
    }
    if (row[SEQUENCE].integer != CELL_NULL) {
        *next = row[SEQUENCE].integer + 1;
    }
}

static void add_event(trace_builder *builder, const char *verb, char *rest) {
    table_id table = table_of(verb);
    const table_description *description = &schema_tables[table];
    place where = builder->defaults;
    cell row[SCHEMA_MAX_COLUMNS] = {0};
    for (int column = 0; column < description->column_count; column++) {
        row[column] = parse_value(builder->trace, description->columns[column].role, "-");
    }
    set_column(builder->trace, table, row, "sequence", "-1");
    int column = 1;
    for (char *word = NULL, *equals = NULL; (word = next_word(&rest, &equals)) != NULL;) {
        if (equals == NULL) {
            assert_true(column < description->column_count);
            row[column] = parse_value(builder->trace, description->columns[column].role, word);
            column += table == TABLE_ARENA_ROWS && column == 1 ? 3 : 1;
            continue;
        }
        *equals = '\0';
        if (!set_column(builder->trace, table, row, word, equals + 1)) {
            set_place(builder->trace, &where, word, equals + 1);
        }
    }
    where.track.kind = table == TABLE_RANGE_ROWS ? position_in(range_kinds, verb) : 0;
    note_process(builder, where.track.process);
    if (table == TABLE_ARENA_ROWS) {
        place_in_arena(builder, &where, row, position_in(actions, verb));
    }
    row[0].integer = store_track(builder->trace, &where.track);
    store_append(builder->trace, table, row);
}

static void add_statement(trace_builder *builder, char *rest) {
    char *equals = NULL;
    const char *verb = next_word(&rest, &equals);
    if (verb == NULL) {
        return;
    }
    if (strcmp(verb, "with") == 0) {
        for (char *word = NULL; (word = next_word(&rest, &equals)) != NULL && equals != NULL;) {
            *equals = '\0';
            set_place(builder->trace, &builder->defaults, word, equals + 1);
        }
    } else if (strcmp(verb, "problem") == 0) {
        const char *kind = next_word(&rest, &equals);
        store_problem(builder->trace, kind, CELL_NULL, NULL, strtoll(rest, NULL, 0));
    } else {
        add_event(builder, verb, rest);
    }
}

trace_builder *builder_begin(const char *path) {
    failure error;
    trace_builder *builder = calloc(1, sizeof *builder);
    assert_non_null(builder);
    builder->trace = store_create(path, true, &error);
    assert_succeeds(builder->trace, error);
    builder->defaults = (place){TRACK_ROW_EMPTY, ARENA_IDENTITY_ROW_EMPTY};
    builder_add(builder, "with process=1 thread=1 arena=arena layout=contiguous partial=0");
    return builder;
}

void builder_add(trace_builder *builder, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    assert_true(length >= 0);
    for (char *rest = text; rest != NULL;) {
        add_statement(builder, strsep(&rest, ";\n"));
    }
    free(text);
}

store *builder_store(const trace_builder *builder) {
    return builder->trace;
}

void builder_finish(trace_builder *builder) {
    failure error;
    assert_succeeds(store_finish(builder->trace, &error), error);
    store_close(builder->trace);
    map_free(&builder->processes);
    map_free(&builder->sequences);
    free(builder);
}

void write_trace(const char *path, const char *statements) {
    trace_builder *builder = builder_begin(path);
    builder_add(builder, "%s", statements);
    builder_finish(builder);
}
