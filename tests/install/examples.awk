# Turns a Markdown page into a shell script that runs its examples in order. A block with a title is
# written to that file, and a Lua block with none is the body of a report that runs on example.db.
# A comment that starts "<!-- not run" passes over the next block.
/^<!-- not run/ { passes_over = 1 }
/^```/ && in_block {
    printf "%s", ending
    in_block = passes_over = 0
    next
}
/^```/ {
    in_block = 1
    ending = ""
    is_used = !passes_over && ($1 == "```sh" || $1 == "```lua" || $2 ~ /^title=/)
    if (is_used && $2 ~ /^title=/) {
        print "cat >" substr($2, 7) " <<'EXAMPLE'"
        ending = "EXAMPLE\n"
    } else if (is_used && $1 == "```lua") {
        print "cat >body.lua <<'EXAMPLE'\nreturn { columns = { { name = 'any' } }, run = function(trace, args, out)"
        ending = "end }\nEXAMPLE\nwarplog report body.lua example.db\n"
    }
    next
}
in_block && is_used
