#include "store/packed/plan.h"

#include "store/packed/sqlite_api.h"

/* A plan's text has two characters for each argument: its column, and how it is compared. */
enum {
    FIRST_COLUMN_MARK = 'a',
    ROWID_COLUMN = -1,
    MAX_ARGUMENTS = 16,     /* SQLite lets a table take over no more checks */
    ASSUMED_ROWS = 1 << 20, /* as SQLite assumes of any table */
    ASSUMED_MATCHES = 10
};

/* 0 for a comparison that bounds can't express. */
static char comparison_mark(int operation) {
    switch (operation) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
        return '=';
    case SQLITE_INDEX_CONSTRAINT_GT:
        return '>';
    case SQLITE_INDEX_CONSTRAINT_GE:
        return ']';
    case SQLITE_INDEX_CONSTRAINT_LT:
        return '<';
    case SQLITE_INDEX_CONSTRAINT_LE:
        return '[';
    default:
        return 0;
    }
}

/* SQLite would read the table once for each value of an IN, and out of order. */
static bool is_list(sqlite3_index_info *plan, int constraint) {
#if SQLITE_VERSION_NUMBER >= 3038000
    if (sqlite3_libversion_number() >= 3038000) {
        return sqlite3_vtab_in(plan, constraint, -1) != 0;
    }
#endif
    (void)constraint;
    /* Older versions don't tell. A slice by rowid is how the operators ask for rows in order. */
    bool is_slice = false;
    for (int i = 0; i < plan->nConstraint; i++) {
        is_slice |= plan->aConstraint[i].iColumn == ROWID_COLUMN &&
                    plan->aConstraint[i].op == SQLITE_INDEX_CONSTRAINT_GE;
    }
    return is_slice;
}

int plan_choose(const table_description *table, sqlite3_index_info *plan) {
    char text[2 * MAX_ARGUMENTS + 1] = "";
    char *next = text;
    int count = 0;
    bool is_one_row = false;
    for (int i = 0; i < plan->nConstraint && count < MAX_ARGUMENTS; i++) {
        int column = plan->aConstraint[i].iColumn;
        char mark = comparison_mark(plan->aConstraint[i].op);
        if (!plan->aConstraint[i].usable || mark == 0 || (mark == '=' && is_list(plan, i)) ||
            (column != ROWID_COLUMN && table->columns[column].role == COLUMN_REAL)) {
            continue;
        }
        *next++ = (char)(FIRST_COLUMN_MARK + column);
        *next++ = mark;
        plan->aConstraintUsage[i].argvIndex = ++count;
        plan->aConstraintUsage[i].omit = true;
        is_one_row |= mark == '=' && column == ROWID_COLUMN;
        plan->idxNum |= mark == '=' && column != ROWID_COLUMN ? 1 << column : 0;
    }
    plan->idxNum = is_one_row ? PLAN_BY_ROWID : plan->idxNum;
    /* A lookup is priced near a scan, so that a join makes this table its outer loop if it can. */
    plan->estimatedCost = 4.0 * ASSUMED_ROWS / (plan->idxNum ? 3 : count ? 2 : 1);
    plan->estimatedRows = is_one_row ? 1 : plan->idxNum ? ASSUMED_MATCHES : ASSUMED_ROWS;
    plan->orderByConsumed =
        plan->nOrderBy == 1 && plan->aOrderBy[0].iColumn == ROWID_COLUMN && !plan->aOrderBy[0].desc;
    plan->idxStr = sqlite3_mprintf("%s", text);
    plan->needToFreeIdxStr = true;
    return plan->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

/* A long double holds every 64-bit integer and every double. */
static value_span span_of(char mark, sqlite3_value *argument) {
    const value_span nothing = {INT64_MAX, -INT64_MAX};
    int type = sqlite3_value_numeric_type(argument);
    long double limit = type == SQLITE_INTEGER ? (long double)sqlite3_value_int64(argument)
                        : type == SQLITE_FLOAT ? (long double)sqlite3_value_double(argument)
                                               : (long double)INFINITY; /* text sorts last */
    long double low = mark == '>' ? floorl(limit) + 1 : ceill(limit);
    long double high = mark == '<' ? ceill(limit) - 1 : floorl(limit);
    low = mark == '<' || mark == '[' || low < -INT64_MAX ? -INT64_MAX : low;
    high = mark == '>' || mark == ']' || high > INT64_MAX ? INT64_MAX : high;
    return type == SQLITE_NULL || low > high ? nothing : (value_span){(int64_t)low, (int64_t)high};
}

row_bounds plan_bounds(const char *text, int count, sqlite3_value **arguments) {
    row_bounds bounds = row_bounds_all();
    for (int i = 0; i < count; i++, text += 2) {
        int column = text[0] - FIRST_COLUMN_MARK;
        value_span *span = column == ROWID_COLUMN ? &bounds.rowids : &bounds.columns[column];
        value_span allowed = span_of(text[1], arguments[i]);
        span->low = allowed.low > span->low ? allowed.low : span->low;
        span->high = allowed.high < span->high ? allowed.high : span->high;
    }
    return bounds;
}
