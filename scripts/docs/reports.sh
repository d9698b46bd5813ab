#!/usr/bin/env bash
# Prints docs/reports.md, from the declarations of the `warplog` on the PATH.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"
unset WARPLOG_REPORT_PATH

declared() {
    warplog report ./declared.lua ../../tests/pytorch/fixtures/plain.json --format markdown --of "$1" --part "$2"
}

names=$(warplog report --list --format csv | sed '1d; s/,.*//')
cat <<'TEXT'
# Reports

`./run docs` makes this page from the reports' own declarations, which `warplog report NAME --help` also prints.
[analyzing.md](analyzing.md) has the options that all share. Key columns identify a row across runs.

TEXT
for name in $names; do
    printf '[%s](#%s) ' "$name" "$name"
done | sed 's/ $/\n/; s/) /) · /g'
for name in $names; do
    printf '\n## %s\n\n' "$name"
    declared "$name" about | sed -n '3s/^| - | - | \(.*[^ ]\) *|$/\1/p'
    for part in params:Option columns:Column; do
        declared "$name" "${part%:*}" | sed "1s/Name/${part#*:}/; 3,\$s/^| \([^ ]*\)/| \`\1\`/" |
            awk 'NR < 3 { head = head "\n" $0 } NR == 3 { print head } NR >= 3'
    done
done
