/* The pickle machine, without the opcodes that can run code. It doesn't recurse, and its memory
 * follows the bytes that were read, never a length that the file claims. */
#include "analyzer/import/snapshot/pickle.h"

#include <string.h>

enum {
    CHUNK_BYTES = 1 << 16,
    MAX_TEXT_MIB = 8,
    MAX_MARKS = 256,
    MAX_MEMO_GAP = 16
};

typedef enum {
    REFUSE,
    SKIP,
    STOP,
    PUSH_OTHER,
    PUSH_CONSTANT,
    PUSH_UNSIGNED,
    PUSH_SIGNED,
    PUSH_LONG,
    PUSH_TEXT,
    MARK,
    POP,
    DUPLICATE,
    MAKE_LIST,
    MAKE_DICTIONARY,
    EXTEND,
    MEMOIZE,
    PUT,
    GET
} operation;

#define TO_MARK (-1)

typedef struct {
    operation does;
    int operand_bytes;
    int items; /* that it takes from the stack; or the constant */
} opcode;

/* With the names that Python's pickletools gives them. */
static const opcode opcodes[256] = {
    [0x80] = {SKIP, 1, 0},                 /* PROTO */
    [0x95] = {SKIP, 8, 0},                 /* FRAME */
    ['.'] = {STOP, 0, 1},                  /* STOP */
    ['N'] = {PUSH_OTHER, 0, 0},            /* NONE */
    ['G'] = {PUSH_OTHER, 8, 0},            /* BINFLOAT */
    [0x88] = {PUSH_CONSTANT, 0, 1},        /* NEWTRUE */
    [0x89] = {PUSH_CONSTANT, 0, 0},        /* NEWFALSE */
    ['K'] = {PUSH_UNSIGNED, 1, 0},         /* BININT1 */
    ['M'] = {PUSH_UNSIGNED, 2, 0},         /* BININT2 */
    ['J'] = {PUSH_SIGNED, 4, 0},           /* BININT */
    [0x8A] = {PUSH_LONG, 1, 0},            /* LONG1 */
    [0x8B] = {PUSH_LONG, 4, 0},            /* LONG4 */
    [0x8C] = {PUSH_TEXT, 1, 0},            /* SHORT_BINUNICODE */
    ['X'] = {PUSH_TEXT, 4, 0},             /* BINUNICODE */
    [0x8D] = {PUSH_TEXT, 8, 0},            /* BINUNICODE8 */
    ['U'] = {PUSH_TEXT, 1, 0},             /* SHORT_BINSTRING */
    ['T'] = {PUSH_TEXT, 4, 0},             /* BINSTRING */
    ['C'] = {PUSH_TEXT, 1, 0},             /* SHORT_BINBYTES */
    ['B'] = {PUSH_TEXT, 4, 0},             /* BINBYTES */
    [0x8E] = {PUSH_TEXT, 8, 0},            /* BINBYTES8 */
    [0x96] = {PUSH_TEXT, 8, 0},            /* BYTEARRAY8 */
    ['('] = {MARK, 0, 0},                  /* MARK */
    ['0'] = {POP, 0, 1},                   /* POP */
    ['1'] = {POP, 0, TO_MARK},             /* POP_MARK */
    ['2'] = {DUPLICATE, 0, 0},             /* DUP */
    [']'] = {MAKE_LIST, 0, 0},             /* EMPTY_LIST */
    [')'] = {MAKE_LIST, 0, 0},             /* EMPTY_TUPLE */
    [0x8F] = {MAKE_LIST, 0, 0},            /* EMPTY_SET */
    [0x85] = {MAKE_LIST, 0, 1},            /* TUPLE1 */
    [0x86] = {MAKE_LIST, 0, 2},            /* TUPLE2 */
    [0x87] = {MAKE_LIST, 0, 3},            /* TUPLE3 */
    ['t'] = {MAKE_LIST, 0, TO_MARK},       /* TUPLE */
    ['l'] = {MAKE_LIST, 0, TO_MARK},       /* LIST */
    [0x91] = {MAKE_LIST, 0, TO_MARK},      /* FROZENSET */
    ['}'] = {MAKE_DICTIONARY, 0, 0},       /* EMPTY_DICT */
    ['d'] = {MAKE_DICTIONARY, 0, TO_MARK}, /* DICT */
    ['a'] = {EXTEND, 0, 1},                /* APPEND */
    ['e'] = {EXTEND, 0, TO_MARK},          /* APPENDS */
    [0x90] = {EXTEND, 0, TO_MARK},         /* ADDITEMS */
    ['s'] = {EXTEND, 0, 2},                /* SETITEM */
    ['u'] = {EXTEND, 0, TO_MARK},          /* SETITEMS */
    [0x94] = {MEMOIZE, 0, 0},              /* MEMOIZE */
    ['q'] = {PUT, 1, 0},                   /* BINPUT */
    ['r'] = {PUT, 4, 0},                   /* LONG_BINPUT */
    ['h'] = {GET, 1, 0},                   /* BINGET */
    ['j'] = {GET, 4, 0},                   /* LONG_BINGET */
};

typedef struct {
    pickle *data;
    const char *path;
    pickle_source *source;
    void *context;
    failure *error;
    ARRAY(unsigned char) input;
    size_t taken, offset; /* in `input`, and of `input` in the file */
    ARRAY(pickle_value) stack, memo;
    size_t marks[MAX_MARKS], mark_count;
} pickle_machine;

static bool fail_damaged(pickle_machine *machine) {
    return fail(machine->error, "%s is a damaged pickle, near byte %zu", machine->path,
                machine->offset + machine->taken);
}

static bool refill(pickle_machine *machine, size_t wanted) {
    machine->input.count -= machine->taken;
    memmove(machine->input.items, machine->input.items + machine->taken, machine->input.count);
    machine->offset += machine->taken;
    machine->taken = 0;
    while (machine->input.count < wanted) {
        size_t length = 0;
        if (!array_reserve(&machine->input, machine->input.count + CHUNK_BYTES)) {
            return fail_memory(machine->error);
        }
        if (!machine->source(machine->context, machine->input.items + machine->input.count,
                             CHUNK_BYTES, &length, machine->error)) {
            return false;
        }
        if (length == 0) {
            return fail(machine->error, "%s is cut off, and a snapshot can only be read whole",
                        machine->path);
        }
        machine->input.count += length;
    }
    return true;
}

/* The bytes last until the next call. */
static const unsigned char *take(pickle_machine *machine, uint64_t length) {
    if (length > (uint64_t)MAX_TEXT_MIB << 20) {
        failure_set(machine->error, 0, "%s has a value longer than the limit of %d MiB",
                    machine->path, MAX_TEXT_MIB);
        return NULL;
    }
    if (machine->input.count - machine->taken < length && !refill(machine, length)) {
        return NULL;
    }
    machine->taken += length;
    return machine->input.items + machine->taken - length;
}

static uint64_t little_endian(const unsigned char *bytes, size_t length, bool is_signed) {
    uint64_t value = is_signed && length > 0 && bytes[length - 1] >= 0x80 ? UINT64_MAX : 0;
    while (length-- > 0) {
        value = value << 8 | bytes[length];
    }
    return value;
}

static bool push(pickle_machine *machine, pickle_value value) {
    return array_push(&machine->stack, value) || fail_memory(machine->error);
}

static bool push_new(pickle_machine *machine, pickle_kind kind, int64_t integer) {
    size_t value = machine->data->nodes.count;
    return (value < UINT32_MAX &&
            array_push(&machine->data->nodes, (pickle_node){.kind = kind, .integer = integer}))
               ? push(machine, (pickle_value)value)
               : fail_memory(machine->error);
}

static bool push_sized(pickle_machine *machine, operation does, uint64_t length) {
    const unsigned char *bytes = take(machine, length);
    if (bytes == NULL) {
        return false;
    }
    if (does == PUSH_TEXT) {
        int64_t number = dictionary_add(&machine->data->texts, bytes, length, NULL);
        return number < 0 ? fail_memory(machine->error) : push_new(machine, PICKLE_TEXT, number);
    }
    bool fits = length <= 8 || (length == 9 && bytes[8] == 0);
    return fits ? push_new(machine, PICKLE_INTEGER, (int64_t)little_endian(bytes, length, true))
                : push(machine, PICKLE_NONE);
}

/* Most containers are filled at once, so the first items get no spare room; later room doubles. */
static bool extend(pickle_machine *machine, pickle_value container, const pickle_value *items,
                   size_t count) {
    pickle_node *node = &machine->data->nodes.items[container];
    if (node->kind < PICKLE_LIST || (node->kind == PICKLE_DICTIONARY && count % 2 != 0)) {
        return fail_damaged(machine);
    }
    size_t total = node->count + count, room = node->count == 0 ? total : 1;
    if (count == 0) {
        return true;
    }
    while (room < total) {
        room *= 2;
    }
    pickle_value *grown = total < UINT32_MAX ? realloc(node->items, room * sizeof *grown) : NULL;
    if (grown == NULL) {
        return fail_memory(machine->error);
    }
    memcpy(grown + node->count, items, count * sizeof *grown);
    node->items = grown;
    node->count = (uint32_t)total;
    return true;
}

/* For the opcodes that take items from the stack. */
static bool consume(pickle_machine *machine, const opcode *code) {
    size_t count = (size_t)code->items;
    if (code->items == TO_MARK && machine->mark_count > 0) {
        count = machine->stack.count - machine->marks[--machine->mark_count];
    }
    size_t floor = machine->mark_count > 0 ? machine->marks[machine->mark_count - 1] : 0;
    size_t available = machine->stack.count - floor;
    if (count > available || (code->does == EXTEND && count == available)) {
        return fail_damaged(machine);
    }
    size_t first = machine->stack.count - count;
    bool ok = true;
    if (code->does == EXTEND) {
        ok = extend(machine, machine->stack.items[first - 1], machine->stack.items + first, count);
    } else if (code->does == STOP) {
        machine->data->root = machine->stack.items[first];
    } else if (code->does != POP) {
        pickle_value made = (pickle_value)machine->data->nodes.count;
        if (!push_new(machine, code->does == MAKE_LIST ? PICKLE_LIST : PICKLE_DICTIONARY, 0)) {
            return false;
        }
        ok = extend(machine, made, machine->stack.items + first, count);
        machine->stack.items[first++] = made;
    }
    machine->stack.count = first;
    return ok;
}

static bool remember(pickle_machine *machine, uint64_t index) {
    if (machine->stack.count == 0 || index > machine->memo.count + MAX_MEMO_GAP) {
        return fail_damaged(machine);
    }
    while (machine->memo.count <= index) {
        if (!array_push(&machine->memo, PICKLE_NONE)) {
            return fail_memory(machine->error);
        }
    }
    machine->memo.items[index] = machine->stack.items[machine->stack.count - 1];
    return true;
}

static bool execute(pickle_machine *machine, const opcode *code, uint64_t operand) {
    switch (code->does) {
    case SKIP:
        return true;
    case PUSH_OTHER:
        return push(machine, PICKLE_NONE);
    case PUSH_CONSTANT:
        return push_new(machine, PICKLE_INTEGER, code->items);
    case PUSH_UNSIGNED:
    case PUSH_SIGNED:
        return push_new(machine, PICKLE_INTEGER, (int64_t)operand);
    case PUSH_LONG:
    case PUSH_TEXT:
        return push_sized(machine, code->does, operand);
    case MARK:
        if (machine->mark_count == MAX_MARKS) {
            return fail(machine->error, "%s is nested deeper than the limit of %d levels",
                        machine->path, MAX_MARKS);
        }
        machine->marks[machine->mark_count++] = machine->stack.count;
        return true;
    case DUPLICATE:
        return machine->stack.count > 0
                   ? push(machine, machine->stack.items[machine->stack.count - 1])
                   : fail_damaged(machine);
    case MEMOIZE:
        return remember(machine, machine->memo.count);
    case PUT:
        return remember(machine, operand);
    case GET:
        return operand < machine->memo.count ? push(machine, machine->memo.items[operand])
                                             : fail_damaged(machine);
    default:
        return consume(machine, code);
    }
}

static bool run(pickle_machine *machine) {
    for (;;) {
        const unsigned char *byte = take(machine, 1);
        if (byte == NULL) {
            return false;
        }
        const opcode *code = &opcodes[*byte];
        if (code->does == REFUSE) {
            return fail(machine->error,
                        "%s is not a PyTorch memory snapshot: its pickle opcode 0x%02x at byte %zu "
                        "is not plain data, and nothing in it was run",
                        machine->path, *byte, machine->offset + machine->taken - 1);
        }
        size_t width = (size_t)code->operand_bytes;
        const unsigned char *operand = take(machine, width);
        if (operand == NULL ||
            !execute(machine, code, little_endian(operand, width, code->does == PUSH_SIGNED))) {
            return false;
        }
        if (code->does == STOP) {
            return true;
        }
    }
}

bool pickle_read(pickle *data, const char *path, pickle_source *source, void *context,
                 failure *error) {
    pickle_machine machine = {
        .data = data, .path = path, .source = source, .context = context, .error = error};
    bool ok = (array_reserve(&machine.input, CHUNK_BYTES) &&
               array_push(&data->nodes, (pickle_node){.kind = PICKLE_OTHER}))
                  ? run(&machine)
                  : fail_memory(error);
    array_free(&machine.input);
    array_free(&machine.stack);
    array_free(&machine.memo);
    return ok;
}
