/* The `out` object: checks rows against their columns, and hands them on. */
#include "analyzer/script/host.h"
#include "analyzer/trace/warnings.h"

#include <math.h>
#include <stdarg.h>

#define OUTPUT_TYPE "warplog.output"
#define WHOLE_CALL "warplog.call"

enum {
    NAMES = 1, /* user values: the columns' names as a list, */
    ANCHOR,    /* what the outline points into, */
    VISITOR,   /* and where no answer takes the rows, a function that does, */
    COLLECTED  /* or else this table */
};

typedef struct {
    outline shape;
    script_call call; /* with no rows while collecting */
    lua_Integer count, limit;
    value row[];
} output;

static const output *whole_call(lua_State *lua) {
    lua_getfield(lua, LUA_REGISTRYINDEX, WHOLE_CALL);
    const output *out = luaL_testudata(lua, -1, OUTPUT_TYPE);
    lua_pop(lua, 1);
    return out;
}

/* The value stays on the stack, which keeps its text alive. */
static value read_cell(lua_State *lua, const result_column *column) {
    value item;
    if (column->type == TYPE_TEXT && lua_type(lua, -1) == LUA_TNUMBER) {
        lua_tostring(lua, -1);
    }
    bool fits = values_read(lua, -1, &item);
    if (item.kind != VALUE_NULL && column->type == TYPE_BOOLEAN) {
        fits = item.kind != VALUE_TEXT;
        item = fits ? value_boolean(value_as_double(item) != 0) : item;
    } else if (item.kind != VALUE_NULL && column->type != TYPE_ANY) {
        fits =
            item.kind != VALUE_BOOLEAN && (item.kind == VALUE_TEXT) == (column->type == TYPE_TEXT);
    }
    if (!fits) {
        luaL_error(lua, "the column '%s' is of type %s, but was given a %s", column->name,
                   value_type_names[column->type], luaL_typename(lua, -1));
    }
    bool counts = column->type == TYPE_INTEGER || column->type == TYPE_BYTES ||
                  column->type == TYPE_DURATION || column->type == TYPE_TIME;
    if (counts && item.kind == VALUE_REAL && item.real == floor(item.real) &&
        fabs(item.real) < 0x1p63) {
        item = value_integer((int64_t)item.real);
    }
    return item;
}

static void collect(lua_State *lua, const output *out, int names) {
    lua_getiuservalue(lua, 1, COLLECTED);
    lua_pushinteger(lua, out->count);
    lua_setfield(lua, -2, "count");
    bool has_visitor = lua_getiuservalue(lua, 1, VISITOR) == LUA_TFUNCTION;
    lua_pop(lua, !has_visitor);
    if (out->count <= out->limit) {
        lua_createtable(lua, 0, out->shape.count);
        for (int i = 0; i < out->shape.count; i++) {
            lua_rawgeti(lua, names, i + 1);
            values_push(lua, out->row[i]);
            lua_rawset(lua, -3);
        }
        if (has_visitor) {
            lua_call(lua, 1, 0);
        } else {
            lua_rawseti(lua, -2, out->count);
        }
    }
}

static int add_row(lua_State *lua) {
    output *out = luaL_checkudata(lua, 1, OUTPUT_TYPE);
    luaL_checktype(lua, 2, LUA_TTABLE);
    lua_settop(lua, 2);
    luaL_checkstack(lua, out->shape.count + LUA_MINSTACK, NULL);
    lua_getiuservalue(lua, 1, NAMES);
    /* Every field is fetched first, since a metamethod could add a row meanwhile. */
    for (int i = 0; i < out->shape.count; i++) {
        lua_rawgeti(lua, 3, i + 1);
        lua_gettable(lua, 2);
    }
    for (int i = 0; i < out->shape.count; i++) {
        lua_pushvalue(lua, 4 + i);
        out->row[i] = read_cell(lua, &out->shape.columns[i]);
        lua_replace(lua, 4 + i);
    }
    out->count++;
    failure error;
    if (out->call.rows == NULL) {
        collect(lua, out, 3);
    } else if (out->call.sink.take
                   ? !out->call.sink.take(out->call.sink.context, out->row, &error)
                   : !answer_add(out->call.rows, out->call.trace_index, out->row, &error)) {
        return script_raise(lua, &error);
    }
    return 0;
}

static void remark(lua_State *lua, remark_kind kind, const char *text) {
    const output *out = whole_call(lua);
    if (out != NULL && !remarks_add(out->call.said, kind, "%s", text)) {
        luaL_error(lua, "out of memory");
    }
}

static int warn(lua_State *lua) {
    luaL_checkudata(lua, 1, OUTPUT_TYPE);
    remark(lua, REMARK_WARNING, luaL_checkstring(lua, 2));
    return 0;
}

static int note(lua_State *lua) {
    const output *out = luaL_checkudata(lua, 1, OUTPUT_TYPE);
    const char *text = luaL_checkstring(lua, 2);
    if (out->call.rows != NULL) {
        remark(lua, REMARK_NOTE, text);
        return 0;
    }
    lua_getiuservalue(lua, 1, COLLECTED);
    luaL_getsubtable(lua, -1, "notes");
    lua_pushvalue(lua, 2);
    lua_rawseti(lua, -2, (lua_Integer)lua_rawlen(lua, -2) + 1);
    return 0;
}

static int fail_gate(lua_State *lua) {
    const output *out = luaL_checkudata(lua, 1, OUTPUT_TYPE);
    if (out->call.rows != NULL) {
        out->call.said->gate_failed = true;
    }
    return 0;
}

void script_warn(lua_State *lua, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    remark(lua, REMARK_WARNING, text);
}

int output_warnings(lua_State *lua) {
    const output *out = whole_call(lua);
    failure error;
    if (out == NULL || !trace_warnings(script_check_trace(lua, 1), out->call.said, &error)) {
        return out ? script_raise(lua, &error) : 0;
    }
    lua_newtable(lua);
    const char *text = NULL;
    for (size_t i = 0; (text = remarks_get(out->call.said, REMARK_WARNING, i)) != NULL; i++) {
        lua_pushstring(lua, text);
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    return 1;
}

static output *push_new(lua_State *lua, const outline *shape) {
    static const luaL_Reg methods[] = {
        {"row", add_row}, {"warn", warn}, {"note", note}, {"fail", fail_gate}, {0}};
    output *out =
        lua_newuserdatauv(lua, sizeof *out + (size_t)shape->count * sizeof(value), COLLECTED);
    *out = (output){.shape = *shape};
    if (luaL_newmetatable(lua, OUTPUT_TYPE)) {
        luaL_newlib(lua, methods);
        lua_setfield(lua, -2, "__index");
        script_seal_metatable(lua);
    }
    lua_setmetatable(lua, -2);
    lua_createtable(lua, shape->count, 0);
    for (int i = 0; i < shape->count; i++) {
        lua_pushstring(lua, shape->columns[i].name);
        lua_rawseti(lua, -2, i + 1);
    }
    lua_setiuservalue(lua, -2, NAMES);
    return out;
}

void output_push(lua_State *lua, const outline *shape, const script_call *call) {
    push_new(lua, shape)->call = *call;
    lua_pushvalue(lua, -1);
    lua_setfield(lua, LUA_REGISTRYINDEX, WHOLE_CALL);
}

int output_collect(lua_State *lua) {
    lua_settop(lua, 2);
    lua_Integer limit =
        lua_isfunction(lua, 2) ? LUA_MAXINTEGER : luaL_optinteger(lua, 2, LUA_MAXINTEGER);
    declaration read;
    declaration_read(lua, 1, &read);
    push_new(lua, &read.shape)->limit = limit;
    lua_pushvalue(lua, 2);
    lua_setiuservalue(lua, 4, VISITOR);
    lua_pushvalue(lua, 3);
    lua_setiuservalue(lua, 4, ANCHOR);
    lua_newtable(lua);
    lua_pushvalue(lua, 5);
    lua_setiuservalue(lua, 4, COLLECTED);
    return 2;
}
