#!/usr/bin/env bash
# Prints the man page, from the help of the `warplog` on the PATH.
set -euo pipefail
unset WARPLOG_REPORT_PATH

to_roff() {
    sed 's/\\/\\e/g; s/…/.../g; s/-/\\-/g' | awk '
        sub(/^(Usage:|      ) warplog /, "") { print ".PP\n\\fBwarplog\\fR " $0; next }
        /^$/ { if (is_code) print ".fi"; is_code = 0; next }
        /^[A-Z][^:]*:$/ && length($0) < 50 { in_list = 1; print ".PP\n" $0; next }
        in_list && /^  [^ ]/ {
            split(substr($0, 3), halves, /  +/)
            print ".TP\n\\fB" halves[1] "\\fR" (halves[2] == "" ? "" : "\n\\&" halves[2])
            next
        }
        in_list && sub(/^ +/, "") { print "\\&" $0; next }
        /^  / { print (is_code ? "" : ".PP\n.nf\n") $0; is_code = 1; next }
        { print (in_list || !has_text ? ".PP\n" : "") "\\&" $0; has_text = 1; in_list = 0 }
        END { if (is_code) print ".fi" }'
}

cat <<'ROFF'
.\" Made by ./run docs from the program's own help.
.TH WARPLOG 1 "" warplog
.SH NAME
warplog \- record a CUDA program into SQLite, and report on it
.SH SYNOPSIS
.B warplog
.IR COMMAND " [" ARGUMENTS ...]
.SH COMMANDS
ROFF
for command in $(warplog --help | sed -n 's/^  \([a-z]*\) .*/\1/p'); do
    echo ".SS $command"
    warplog "$command" --help | sed '/^Columns:/,$d' | to_roff
done
echo .SH REPORTS
{ echo 'Built in:' && warplog report --list --wide | sed '1d; s/^/  /'; } | to_roff
cat <<'ROFF'
.SH EXIT STATUS
0 when done, 1 when a budget or gate failed, and 2 on any error.
.B record
exits with the program's own status.
.SH ENVIRONMENT
.TP
.B WARPLOG_REPORT_PATH
Folders of your own reports and modules, separated by colons.
.TP
.BR WARPLOG_MEMORY ", " WARPLOG_THREADS
The bytes and threads that a report's operators may use.
.TP
.B WARPLOG_CUPTI
The CUPTI library to load.
.SH SEE ALSO
The manual, in
.IR share/doc/warplog/docs .
ROFF
