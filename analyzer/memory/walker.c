/* `trace:replay()`: a walk that a script drives. Its iterators look up their place anew at each
 * call, so they stay safe when the walk moves on under them. */
#include "analyzer/memory/bindings.h"

#define WALKER_TYPE "warplog.replay"

static const char *const action_names[] = {ARENA_ACTION_NAMES};

typedef struct {
    walk mine;
    trace *opened; /* NULL once it is closed */
} walker;

static int close_walker(lua_State *lua) {
    walker *self = lua_touserdata(lua, 1);
    walk_close(&self->mine);
    self->opened = NULL;
    return 0;
}

static walker *check_walker(lua_State *lua, int index) {
    walker *self = luaL_checkudata(lua, index, WALKER_TYPE);
    if (self->opened == NULL) {
        luaL_error(lua, "the replay is closed");
    }
    return self;
}

static const arena_state *check_arena(lua_State *lua, int walker_index, int id_index) {
    const replay_arena *found = replay_find_arena(&check_walker(lua, walker_index)->mine.run,
                                                  luaL_checkinteger(lua, id_index));
    luaL_argcheck(lua, found != NULL, id_index, "no arena has this id");
    return &found->state;
}

typedef struct {
    const char *name;
    int64_t value;
} field;

static int push_fields(lua_State *lua, const field *fields, size_t count) {
    lua_createtable(lua, 0, (int)count + 1);
    for (size_t index = 0; index < count; index++) {
        if (fields[index].value != CELL_NULL) {
            lua_pushinteger(lua, fields[index].value);
            lua_setfield(lua, -2, fields[index].name);
        }
    }
    return 1;
}

#define PUSH_FIELDS(lua, ...)                                                                      \
    push_fields((lua), (const field[]){__VA_ARGS__}, COUNT_OF(((const field[]){__VA_ARGS__})))

static void set_flag(lua_State *lua, const char *name, bool flag) {
    lua_pushboolean(lua, flag);
    lua_setfield(lua, -2, name);
}

/* ---- Moving ---- */

/* False at the end. A step that fails leaves the arenas torn, so it closes the walk. */
static bool step(lua_State *lua, walker *self) {
    failure error;
    if (self->mine.next == NULL) {
        return !spill_check(trace_workspace(self->opened)->pool, &error) &&
               script_raise(lua, &error);
    }
    if (!walk_step(&self->mine)) {
        close_walker(lua);
        luaL_error(lua, "out of memory");
    }
    return true;
}

static int push_event(lua_State *lua, const walk *mine) {
    if (mine->position == 0) {
        return 0;
    }
    const arena_row *event = &mine->event;
    const replay_track *track = replay_find_track(&mine->run, event->track);
    PUSH_FIELDS(lua, {"arena", mine->arena->identity.id}, {"position", mine->position},
                {"start_ns", event->start_ns}, {"process", track->process},
                {"thread", track->thread}, {"address", event->address}, {"bytes", event->bytes},
                {"detail", event->detail}, {"tag", event->tag}, {"stack", event->stack});
    set_flag(lua, "selected", mine->arena->timing == ARENA_SELECTED);
    lua_pushstring(
        lua, (uint64_t)event->action < COUNT_OF(action_names) ? action_names[event->action] : NULL);
    lua_setfield(lua, -2, "action");
    return 1;
}

static int next_event(lua_State *lua) {
    walker *self = check_walker(lua, 1);
    uint64_t wanted = lua_gettop(lua) > 1 ? 0 : UINT64_MAX;
    for (int index = 2; index <= lua_gettop(lua); index++) {
        wanted |= UINT64_C(1) << luaL_checkoption(lua, index, NULL, action_names);
    }
    while (step(lua, self)) {
        if (wanted >> lower((uint64_t)self->mine.event.action, 63) & 1) {
            return push_event(lua, &self->mine);
        }
    }
    return 0;
}

static int advance(lua_State *lua) {
    walker *self = check_walker(lua, 1);
    int64_t time_ns = luaL_optinteger(lua, 2, self->mine.run.window_end_ns - 1);
    luaL_argcheck(lua, self->mine.position == 0 || time_ns >= self->mine.now_ns, 2,
                  "the replay is past that time");
    while ((self->mine.next == NULL || walk_next_ns(&self->mine) <= time_ns) && step(lua, self)) {
    }
    return push_event(lua, &self->mine);
}

static int seek(lua_State *lua) {
    walker *self = check_walker(lua, 1);
    int64_t position = luaL_checkinteger(lua, 2);
    luaL_argcheck(lua, position >= self->mine.position, 2, "the replay is past that position");
    while (self->mine.position < position && step(lua, self)) {
    }
    return push_event(lua, &self->mine);
}

/* ---- Looking ---- */

static int level(lua_State *lua) {
    const arena_state *arena = check_arena(lua, 1, 2);
    const walk *mine = &check_walker(lua, 1)->mine;
    arena_level now = arena_measure(arena);
    PUSH_FIELDS(lua, {"live_bytes", now.live_bytes}, {"live_blocks", now.live_blocks},
                {"capacity", now.capacity}, {"segments", now.segments},
                {"free_bytes", now.free_bytes}, {"largest_free", now.largest_free},
                {"releasable_bytes", now.releasable_bytes},
                {"gone_ns", timeline_gone_ns(mine->merged, replay_index(&mine->run, arena))});
    if (!isnan(now.fragmentation)) {
        lua_pushnumber(lua, now.fragmentation);
        lua_setfield(lua, -2, "fragmentation");
    }
    return 1;
}

static int live(lua_State *lua) {
    const memory_request *request =
        memory_push_request(lua, check_walker(lua, 1)->opened, "arenas");
    failure error;
    return memory_return_table(
        lua, memory_live_blocks(request, &check_walker(lua, 1)->mine, &error), &error);
}

static int cheapest_stretch(lua_State *lua) {
    lua_Integer bytes = luaL_checkinteger(lua, 3);
    luaL_argcheck(lua, bytes > 0, 3, "expected a size above 0");
    stretch found;
    if (!memory_cheapest_stretch(check_arena(lua, 1, 2), (uint64_t)bytes, &found)) {
        return luaL_error(lua, "out of memory");
    }
    if (found.exists) {
        PUSH_FIELDS(lua, {"address", (int64_t)found.address}, {"blocks", found.blocks},
                    {"bytes", found.bytes});
        set_flag(lua, "fits_elsewhere", found.fits_elsewhere);
    }
    return found.exists;
}

/* An iterator's upvalues are the walker, the arena's id, and the address to go on from. */
static const arena_state *resume(lua_State *lua, uint64_t *address) {
    *address = (uint64_t)lua_tointeger(lua, lua_upvalueindex(3));
    return check_arena(lua, lua_upvalueindex(1), lua_upvalueindex(2));
}

static void pause_at(lua_State *lua, uint64_t address) {
    lua_pushinteger(lua, (lua_Integer)address);
    lua_replace(lua, lua_upvalueindex(3));
}

static int yield_span(lua_State *lua, span range) {
    pause_at(lua, range.end);
    return PUSH_FIELDS(lua, {"address", (int64_t)range.start},
                       {"bytes", (int64_t)span_bytes(range)});
}

static int next_block(lua_State *lua) {
    uint64_t address;
    const arena_state *arena = resume(lua, &address);
    ordered_cursor cursor;
    const ordered_entry *entry = arena_first_block(arena, address, &cursor);
    if (entry == NULL) {
        return 0;
    }
    arena_block block = *(const arena_block *)entry->item;
    pause_at(lua, arena_block_room(arena, entry).end);
    PUSH_FIELDS(lua, {"address", (int64_t)block.address}, {"bytes", block.bytes},
                {"start_ns", block.start_ns}, {"tag", block.tag}, {"stack", block.stack});
    set_flag(lua, "inherited", block.inherited);
    return 1;
}

static int next_segment(lua_State *lua) {
    uint64_t address;
    const arena_state *arena = resume(lua, &address);
    const arena_segment *segment = arena_first_segment(arena, address);
    return segment ? yield_span(lua, (span){segment->start, segment->end}) : 0;
}

static bool keep_hole(void *hole, uint64_t start, uint64_t end) {
    *(span *)hole = (span){start, end};
    return false;
}

static int next_hole(lua_State *lua) {
    uint64_t address;
    const arena_state *arena = resume(lua, &address);
    for (const arena_segment *segment; arena->identity.layout == ARENA_LAYOUT_CONTIGUOUS &&
                                       (segment = arena_first_segment(arena, address)) != NULL;
         address = segment->end) {
        span hole = {0};
        if (!arena_walk_holes(arena, higher(address, segment->start), segment->end, keep_hole,
                              &hole)) {
            return yield_span(lua, hole);
        }
    }
    return 0;
}

static int iterate(lua_State *lua, lua_CFunction next) {
    check_arena(lua, 1, 2);
    lua_Integer address = luaL_optinteger(lua, 3, 0);
    lua_settop(lua, 2);
    lua_pushinteger(lua, address);
    lua_pushcclosure(lua, next, 3);
    return 1;
}

static int blocks(lua_State *lua) {
    return iterate(lua, next_block);
}

static int segments(lua_State *lua) {
    return iterate(lua, next_segment);
}

static int holes(lua_State *lua) {
    return iterate(lua, next_hole);
}

int trace_method_replay(lua_State *lua) {
    static const luaL_Reg methods[] = {{"next", next_event},
                                       {"advance", advance},
                                       {"seek", seek},
                                       {"level", level},
                                       {"live", live},
                                       {"blocks", blocks},
                                       {"holes", holes},
                                       {"segments", segments},
                                       {"cheapest_stretch", cheapest_stretch},
                                       {0}};
    trace *opened = script_check_trace(lua, 1);
    bool fragmentation = memory_push_request(lua, opened, "fragmentation")->fragmentation;
    walker *self = script_push_owner(lua, sizeof *self, WALKER_TYPE, close_walker);
    lua_getmetatable(lua, -1);
    luaL_newlib(lua, methods);
    lua_setfield(lua, -2, "__index");
    lua_pop(lua, 1);
    self->mine.run.options.fragmentation = fragmentation;
    failure error;
    if (!walk_open(&self->mine, opened, &error)) {
        return script_raise(lua, &error);
    }
    self->opened = opened;
    return 1;
}
