/* Reads a declaration that lua/host/declaration.lua has checked. A script could still have changed
 * it, so nothing here relies on that for safety. */
#include "analyzer/result/words.h"
#include "analyzer/script/host.h"

#include <string.h>

enum {
    MOST_ENTRIES = 1000
};

/* Each reads the table on top of the stack. `anchor` is a set that keeps what is read alive. */
typedef struct {
    lua_State *lua;
    int anchor;
} reader;

static void keep_top(reader from) {
    lua_pushboolean(from.lua, true);
    lua_rawset(from.lua, from.anchor);
}

static const char *take_text(reader from) {
    const char *text = lua_type(from.lua, -1) == LUA_TSTRING ? lua_tostring(from.lua, -1) : NULL;
    if (text != NULL) {
        keep_top(from);
    } else {
        lua_pop(from.lua, 1);
    }
    return text;
}

static const char *text_field(reader from, const char *name, const char *otherwise) {
    lua_getfield(from.lua, -1, name);
    const char *text = take_text(from);
    return text ? text : otherwise;
}

static bool flag_field(reader from, const char *name) {
    lua_getfield(from.lua, -1, name);
    bool flag = lua_toboolean(from.lua, -1);
    lua_pop(from.lua, 1);
    return flag;
}

static value_type type_field(reader from) {
    int found = words_find(value_type_names, text_field(from, "type", "text"));
    return found < 0 ? TYPE_ANY : (value_type)found;
}

/* Pushes the field, or an empty table in its place. */
static void push_table(reader from, const char *name) {
    if (lua_getfield(from.lua, -1, name) != LUA_TTABLE) {
        lua_pop(from.lua, 1);
        lua_newtable(from.lua);
    }
}

/* Pushes the list, and returns zeroed room for its entries and one more. */
static void *push_list(reader from, const char *name, size_t entry_size, int *count) {
    push_table(from, name);
    if (lua_rawlen(from.lua, -1) > MOST_ENTRIES) {
        luaL_error(from.lua, "a report may have at most %d %s", MOST_ENTRIES, name);
    }
    *count = (int)lua_rawlen(from.lua, -1);
    size_t size = (size_t)(*count + 1) * entry_size;
    void *room = memset(lua_newuserdatauv(from.lua, size, 0), 0, size);
    keep_top(from);
    return room;
}

static void read_columns(reader from, const char *name, outline *shape) {
    shape->name = text_field(from, "name", "");
    shape->columns = push_list(from, name, sizeof *shape->columns, &shape->count);
    for (int i = 0; i < shape->count; i++) {
        lua_rawgeti(from.lua, -1, i + 1);
        shape->columns[i] = (result_column){.name = text_field(from, "name", ""),
                                            .help = text_field(from, "help", ""),
                                            .unit = text_field(from, "unit", NULL),
                                            .type = type_field(from),
                                            .typed_by = text_field(from, "typed_by", NULL),
                                            .key = flag_field(from, "key"),
                                            .detail = flag_field(from, "detail"),
                                            .prose = flag_field(from, "prose")};
        lua_pop(from.lua, 1);
    }
    lua_pop(from.lua, 1);
}

static const char *column_field(reader from, const char *name, const outline *shape, bool *all) {
    const char *column = text_field(from, name, NULL);
    *all = *all && outline_find(shape, column) >= 0;
    return column;
}

static void read_hints(reader from, outline *shape) {
    bool all = true;
    push_table(from, "pivot");
    shape->pivot.row = column_field(from, "row", shape, &all);
    shape->pivot.column = column_field(from, "column", shape, &all);
    shape->pivot.value = column_field(from, "value", shape, &all);
    shape->pivot.section = column_field(from, "section", shape, &all);
    shape->pivot.section = all ? shape->pivot.section : NULL;
    lua_pop(from.lua, 1);

    push_table(from, "chart");
    all = flag_field(from, "terminal");
    shape->chart.series = text_field(from, "series", NULL);
    shape->chart.x = column_field(from, "x", shape, &all);
    push_table(from, "y");
    lua_rawgeti(from.lua, -1, 1);
    shape->chart.y = take_text(from);
    shape->chart.x = all && outline_find(shape, shape->chart.y) >= 0 ? shape->chart.x : NULL;
    lua_pop(from.lua, 2);
}

static void read_param(reader from, report_param *param) {
    *param = (report_param){.name = text_field(from, "name", ""),
                            .option = text_field(from, "option", ""),
                            .help = text_field(from, "full_help", ""),
                            .type = type_field(from)};
    int count = 0;
    const char **choices = push_list(from, "choices", sizeof *choices, &count);
    for (int i = 0; i < count; i++) {
        lua_rawgeti(from.lua, -1, i + 1);
        choices[i] = take_text(from);
    }
    param->choices = count > 0 ? choices : NULL;
    lua_pop(from.lua, 1);
}

void declaration_read(lua_State *lua, int index, declaration *read) {
    index = lua_absindex(lua, index);
    lua_newtable(lua);
    reader from = {lua, lua_gettop(lua)};
    lua_pushvalue(lua, index);
    *read = (declaration){.summary = text_field(from, "summary", ""),
                          .description = text_field(from, "description", NULL)};
    read_columns(from, "columns", &read->shape);
    read_columns(from, "parts", &read->parts);
    read_hints(from, &read->shape);
    read->params = push_list(from, "params", sizeof *read->params, &read->param_count);
    for (int i = 0; i < read->param_count; i++) {
        lua_rawgeti(lua, -1, i + 1);
        read_param(from, &read->params[i]);
        lua_pop(lua, 1);
    }
    lua_pop(lua, 2);
}
