# ./run format [PATH…]    Format C, C++, CUDA and Python in place
install_packages lint

files=()
if select_files "$FORMATTED_BY_CLANG" "$@"; then
    clang-format -i "${files[@]}"
fi
if select_files '\.py$' "$@"; then
    install_tool ruff
    ruff format --quiet "${files[@]}"
fi
