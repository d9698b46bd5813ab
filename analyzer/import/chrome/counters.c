/* Each numeric argument of a counter event is a counter, named "name id.argument". */
#include "analyzer/import/chrome/gather.h"

static bool spell(chrome_import *import, const char *separator, text_view text) {
    size_t gap = import->spelling.count > 0 && text.length > 0 ? strlen(separator) : 0;
    if (!array_reserve(&import->spelling, import->spelling.count + gap + text.length + 1)) {
        return false;
    }
    char *end = mempcpy(import->spelling.items + import->spelling.count, separator, gap);
    memcpy(end, text.bytes, text.length);
    import->spelling.count += gap + text.length;
    return true;
}

bool gather_counters(draft *item, failure *error) {
    chrome_import *import = item->import;
    bool ok = true;
    for (size_t i = 0; ok && i < item->event->series.count; i++) {
        text_view key = place_text(item->event, item->event->series.items[i].key);
        text_view value = place_text(item->event, item->event->series.items[i].value);
        char *end = NULL;
        item->record.value = strtod(value.bytes, &end);
        if (end == value.bytes || *end != '\0' || !isfinite(item->record.value)) {
            continue;
        }
        if (text_is(key, "value") || text_is(key, item->name.bytes)) {
            key.length = 0;
        }
        import->spelling.count = 0;
        ok = (spell(import, "", item->name) &&
              spell(import, " ", field_text(item->event, FIELD_ID)) && spell(import, ".", key)) ||
             fail_memory(error);
        ok = ok && submit_draft(item, LANE_COUNTER,
                                store_name_bytes(import->trace, import->spelling.items,
                                                 import->spelling.count),
                                error);
    }
    return ok;
}
