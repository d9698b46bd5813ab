# ./run lint [PATH…]      Check formatting, and run every linter and type checker
install_packages build lint

files=()
failed=()

check() {
    local name=$1
    shift
    echo "$name (${#files[@]} files)"
    "$@" || failed+=("$name")
}

# Files that this configuration doesn't compile, such as CUDA's with no toolkit, are left out.
tidy() {
    configure release && cmake --build build --target warplog_schema_header >/dev/null || return
    local file
    for file; do
        if grep -qF "/$file\"" build/compile_commands.json; then
            echo "$file"
        else
            echo "  not built here, so not checked: $file" >&2
        fi
    done | xargs -r -d '\n' -n 1 -P "$(nproc)" clang-tidy -p build --quiet 2>&1 |
        sed -E '/^[0-9]+ warnings? generated\.$/d'
}

# It always reads the whole tree, since types cross files.
check_lua_types() {
    local output
    output=$(lua-language-server --check . --checklevel Warning --check_format pretty \
        --configpath "$PWD/.luarc.json" --logpath .cache/lua/log --metapath "$PWD/.cache/lua/meta")
    if [[ $output != *"no problems found"* ]]; then
        sed -E 's/\r/\n/g; s/\x1b\[[0-9;]*m//g' <<<"$output" |
            grep -vE '^(Initializing|[ >=]*([0-9]+/[0-9]+.*)?$)'
        return 1
    fi
}

if select_files "$FORMATTED_BY_CLANG" "$@"; then
    check clang-format clang-format --dry-run --Werror "${files[@]}"
fi
if select_files '\.lua$' "$@"; then
    check luacheck luacheck --quiet --no-color "${files[@]}"
fi
if select_files '^(lua|samples)/.*\.lua$' "$@"; then
    install_tool lua-language-server
    check "Lua types" check_lua_types
fi
if select_files '\.py$' "$@"; then
    install_tool ruff
    check "ruff check" ruff check --quiet "${files[@]}"
    check "ruff format" ruff format --quiet --diff "${files[@]}"
fi
if select_files '\.py$' "$@" ':!tests'; then
    install_tool mypy
    check mypy mypy --no-error-summary "${files[@]}"
fi
if select_files '(\.sh|(^|/)run|completions/warplog)$' "$@"; then
    check shellcheck shellcheck "${files[@]}"
fi
if select_files '\.c$' "$@"; then
    check clang-tidy tidy "${files[@]}"
fi

if ((${#failed[@]})); then
    printf 'Failed: %s\n' "${failed[@]}" >&2
    exit 1
fi
