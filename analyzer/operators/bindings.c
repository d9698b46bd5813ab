/* The operators as methods of a script's `trace`. The workspace owns whatever they make, and
 * nothing else is held while Lua can raise an error. */
#include "analyzer/operators/operators.h"
#include "analyzer/script/methods.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define HAS(name) (1U << FIELD_##name)
#define SPAN (HAS(BY) | HAS(START) | HAS(DURATION))

enum {
    NUMBERS = 1,  /* no text */
    INTEGERS = 2, /* no text and no reals */
    SINGLE = 4    /* not a list */
};

static const struct {
    const char *name, *fallback;
    unsigned rules;
} fields[FIELD_COUNT] = {
    [FIELD_BY] = {"by", NULL, 0},
    [FIELD_START] = {"start", "start_ns", SINGLE | INTEGERS},
    [FIELD_DURATION] = {"duration", "duration_ns", SINGLE | INTEGERS},
    [FIELD_TIE] = {"tie", NULL, SINGLE | NUMBERS},
    [FIELD_VALUE] = {"value", NULL, SINGLE | NUMBERS},
    [FIELD_KEEP] = {"keep", NULL, 0},
    [FIELD_OUTERMOST] = {"outermost", NULL, 0},
    [FIELD_PARENT] = {"parent", NULL, 0},
    [FIELD_PREVIOUS] = {"previous", NULL, 0},
    [FIELD_SUM] = {"sum", NULL, NUMBERS},
    [FIELD_MIN] = {"min", NULL, NUMBERS},
    [FIELD_MAX] = {"max", NULL, NUMBERS},
};

typedef struct {
    const char *name;
    bool (*run)(operation *job, failure *error);
    unsigned takes[2]; /* the fields of the first operand, and of any other */
    unsigned needs;    /* those that an operand which takes them must have, or gets by default */
    int least, most;   /* operands */
} definition;

bool result_add_field(result *out, const operand *in, field which, const char *prefix,
                      failure *error) {
    for (int i = in->first[which]; i < in->first[which] + in->count[which]; i++) {
        char name[2 * NAME_SIZE];
        (void)snprintf(name, sizeof name, "%s%s", prefix, in->columns.columns[i].name);
        if (!result_add(out, name, in->columns.columns[i].role, error)) {
            return false;
        }
    }
    return true;
}

static int raise_failure(lua_State *lua, const definition *method, failure *error) {
    failure_set(error, 0, "trace:%s: %s", method->name, error->message);
    return script_raise(lua, error);
}

static void check_field_names(lua_State *lua, int table, unsigned takes) {
    for (lua_pushnil(lua); lua_next(lua, table); lua_pop(lua, 1)) {
        const char *key = lua_type(lua, -2) == LUA_TSTRING ? lua_tostring(lua, -2) : "[1]";
        bool known = !strcmp(key, "from") || !strcmp(key, "where") || !strcmp(key, "history");
        for (int which = 0; which < FIELD_COUNT; which++) {
            known = known || ((takes >> which & 1) && strcmp(key, fields[which].name) == 0);
        }
        if (!known) {
            luaL_argerror(lua, table, lua_pushfstring(lua, "it takes no field '%s'", key));
        }
    }
}

/* The string on top of the stack, where it stays so that it can't be collected. */
static const char *top_string(lua_State *lua, int table, const char *name) {
    if (lua_type(lua, -1) != LUA_TSTRING) {
        luaL_argerror(lua, table, lua_pushfstring(lua, "'%s' must be SQL text", name));
    }
    return lua_tostring(lua, -1);
}

static void read_field(lua_State *lua, int table, field which, bool needed, operand *in) {
    const char *name = fields[which].name;
    if (lua_getfield(lua, table, name) == LUA_TNIL && needed) {
        lua_pushstring(lua, fields[which].fallback);
    } else if (lua_isnil(lua, -1)) {
        return;
    }
    int list = lua_istable(lua, -1) && !(fields[which].rules & SINGLE) ? lua_gettop(lua) : 0;
    lua_Unsigned count = list ? lua_rawlen(lua, list) : 1;
    luaL_argcheck(lua, count <= (lua_Unsigned)(MAX_COLUMNS - in->input.count), table,
                  "too many columns");
    for (lua_Unsigned i = 1; i <= count; i++) {
        if (list) {
            lua_rawgeti(lua, list, (lua_Integer)i);
        }
        in->input.columns[in->input.count++] = top_string(lua, table, name);
    }
    in->count[which] = (int)count;
}

static void read_operand(lua_State *lua, int table, unsigned takes, unsigned needs, operand *in) {
    luaL_checktype(lua, table, LUA_TTABLE);
    luaL_checkstack(lua, MAX_COLUMNS + 2 * FIELD_COUNT + LUA_MINSTACK, NULL);
    check_field_names(lua, table, takes);
    lua_getfield(lua, table, "from");
    in->input.from = top_string(lua, table, "from");
    if (lua_getfield(lua, table, "where") != LUA_TNIL) {
        in->input.where = top_string(lua, table, "where");
    }
    lua_getfield(lua, table, "history");
    in->input.history = lua_toboolean(lua, -1);
    for (field which = 0; which < FIELD_COUNT; which++) {
        in->first[which] = in->input.count;
        if (takes >> which & 1) {
            read_field(lua, table, which, needs >> which & 1, in);
        }
    }
}

static bool check_operand(trace *opened, operand *in, failure *error) {
    if (!source_describe(opened, &in->input, &in->columns, error)) {
        return false;
    }
    for (field which = 0; which < FIELD_COUNT; which++) {
        unsigned rules = fields[which].rules;
        for (int i = in->first[which]; i < in->first[which] + in->count[which]; i++) {
            column_role role = in->columns.columns[i].role;
            if (((rules & NUMBERS) && role == COLUMN_NAME) ||
                ((rules & INTEGERS) && role != COLUMN_INTEGER)) {
                return fail(error, "'%s' takes %s, which %s is not", fields[which].name,
                            rules & INTEGERS ? "an integer" : "a number",
                            in->columns.columns[i].name);
            }
        }
    }
    return true;
}

static bool check_alike(const operand *first, const operand *other, field which, failure *error) {
    bool alike = first->count[which] == other->count[which];
    for (int i = 0; alike && i < first->count[which]; i++) {
        alike = first->columns.columns[i].role == other->columns.columns[i].role;
    }
    return alike || fail(error, "the inputs need '%s' columns of the same number and types",
                         fields[which].name);
}

static void read_operation(lua_State *lua, const definition *method, operation *job) {
    *job = (operation){.opened = script_check_trace(lua, 1)};
    job->pool = trace_workspace(job->opened)->pool;
    while (lua_isnil(lua, -1)) {
        lua_pop(lua, 1);
    }
    job->operands = MAX(lua_gettop(lua) - 1, method->least);
    luaL_argcheck(lua, job->operands <= method->most, method->most + 2, "too many inputs");
    lua_settop(lua, job->operands + 1);
    for (int i = 0; i < job->operands; i++) {
        read_operand(lua, 2 + i, method->takes[i > 0], method->needs, &job->in[i]);
    }
    /* Only now, since a metamethod could have changed a table meanwhile. */
    field matched = method->takes[0] & HAS(BY) ? FIELD_BY : FIELD_KEEP;
    failure error;
    for (int i = 0; i < job->operands; i++) {
        if (!check_operand(job->opened, &job->in[i], &error) ||
            !check_alike(job->in, &job->in[i], matched, &error)) {
            raise_failure(lua, method, &error);
        }
    }
}

static int call(lua_State *lua, const definition *method) {
    operation job;
    read_operation(lua, method, &job);
    job.out[0].rows = job.out[1].rows = relation_empty(job.pool, 0);
    failure error;
    bool done = method->run(&job, &error);
    const char *names[2] = {NULL, NULL};
    for (int i = 0; i < 2; i++) {
        if (done && job.out[i].columns.count > 0) {
            names[i] = workspace_add_table(trace_workspace(job.opened), &job.out[i].columns,
                                           &job.out[i].rows, &error);
            done = names[i] != NULL;
        }
        relation_free(&job.out[i].rows);
    }
    if (!done) {
        return raise_failure(lua, method, &error);
    }
    lua_pushstring(lua, names[0]);
    return names[1] && lua_pushstring(lua, names[1]) ? 2 : 1;
}

#define OPERATOR(name, ...)                                                                        \
    int trace_method_##name(lua_State *lua) {                                                      \
        static const definition method = {#name, operator_##name, __VA_ARGS__};                    \
        return call(lua, &method);                                                                 \
    }

#define TIMED (HAS(START) | HAS(DURATION))
#define KEPT (HAS(BY) | HAS(START) | HAS(KEEP))
#define TOTALS (HAS(SUM) | HAS(MIN) | HAS(MAX))
#define LAYERED (SPAN | HAS(TIE) | HAS(KEEP))

OPERATOR(gather, {HAS(KEEP), HAS(KEEP)}, HAS(KEEP), 1, MAX_OPERANDS)
OPERATOR(intersect, {SPAN, SPAN}, TIMED, 2, 2)
OPERATOR(join, {KEPT, KEPT}, 0, 2, 2)
OPERATOR(level, {SPAN | HAS(VALUE)}, TIMED | HAS(VALUE), 1, 1)
OPERATOR(nest, {LAYERED | HAS(OUTERMOST) | HAS(PARENT), KEPT | HAS(SUM)}, TIMED, 1, 2)
OPERATOR(sequence, {KEPT | HAS(TIE) | HAS(PREVIOUS) | TOTALS}, HAS(START), 1, 1)
OPERATOR(sort, {HAS(BY) | HAS(KEEP)}, 0, 1, 1)
OPERATOR(split, {SPAN | HAS(KEEP), LAYERED}, TIMED, 2, 2)
OPERATOR(statistics, {HAS(BY) | HAS(VALUE) | TOTALS}, 0, 1, 1)
OPERATOR(union, {SPAN}, TIMED, 1, 1)

int trace_method_lookup(lua_State *lua) {
    static const definition method = {"lookup", NULL, {HAS(BY) | HAS(VALUE)}, HAS(BY) | HAS(VALUE),
                                      1,        1};
    operation job;
    read_operation(lua, &method, &job);
    failure error;
    const char *name = operator_lookup(&job, &error);
    if (name == NULL) {
        return raise_failure(lua, &method, &error);
    }
    lua_pushstring(lua, name);
    return 1;
}

int trace_method_drop(lua_State *lua) {
    workspace *space = trace_workspace(script_check_trace(lua, 1));
    for (int argument = 2; argument <= lua_gettop(lua); argument++) {
        size_t length = 0;
        const char *name = luaL_checklstring(lua, argument, &length);
        workspace_entry *entry = workspace_find(space, name, length);
        luaL_argcheck(lua, entry != NULL, argument, "not a relation or a lookup");
        workspace_drop(entry);
    }
    return 0;
}

static void set_filter(lua_State *lua, const char *name, int64_t value) {
    if (value != CELL_NULL) {
        lua_pushinteger(lua, value);
        lua_setfield(lua, -2, name);
    }
}

int trace_method_filters(lua_State *lua) {
    trace *opened = script_check_trace(lua, 1);
    const trace_filters *filters = trace_active_filters(opened);
    lua_newtable(lua);
    set_filter(lua, "from", filters->from_ns);
    set_filter(lua, "to", filters->to_ns);
    set_filter(lua, "device", filters->device);
    set_filter(lua, "process", filters->process);
    lua_pushstring(lua, filters->within);
    lua_setfield(lua, -2, "within");
    lua_pushboolean(lua, trace_window(opened)->is_set);
    lua_setfield(lua, -2, "timed");
    return 1;
}
