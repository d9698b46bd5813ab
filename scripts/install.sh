# Installs what a command needs, and nothing when it is all there.

package_lines() {
    local group
    for group; do
        sed -n "s/^$group //p" scripts/packages.txt
    done
}

is_installed() {
    dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | grep -x installed >/dev/null
}

# Reads lines of the package list, and prints the names that this release has for them.
choose_packages() {
    local pattern optional
    while read -r pattern optional; do
        if [[ $optional ]]; then
            apt-cache pkgnames "${pattern%%\**}" | grep -x "${pattern//\*/.*}" | sort -V | tail -n 1 ||
                true
        else
            echo "$pattern"
        fi
    done
}

# install_packages GROUP… takes groups of scripts/packages.txt.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "run: this is not Debian or Ubuntu. If the build fails, install the equivalents of:" \
            "$(package_lines "$@" | cut -d ' ' -f 1 | xargs)" >&2
        return
    fi
    local pattern optional names missing="" required=false
    while read -r pattern optional; do
        if ! is_installed "$pattern"; then
            missing+="$pattern $optional"$'\n'
            [[ $optional ]] || required=true
        fi
    done < <(package_lines "$@")

    local packages
    packages=$(printf %s "$missing" | choose_packages | xargs)
    # Before the first update apt knows only what is installed, so there is more to be learnt.
    [[ $packages || ($missing && -z $(apt-get indextargets)) ]] || return 0

    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
    if ((EUID != 0)); then
        apt=(sudo "${apt[@]}")
    fi
    if ((EUID == 0)) || can_sudo; then
        heading "Installing packages"
        # One unreachable source fails the update, though the packages may be there all the same.
        "${apt[@]}" update || true
        read -ra names < <(printf %s "$missing" | choose_packages | xargs)
        echo "${names[*]}"
        "${apt[@]}" install -y --no-install-recommends "${names[@]}" >/dev/null && return
    fi
    if [[ $packages ]]; then
        echo "run: packages are missing. As root: apt-get update && apt-get install $packages" >&2
    fi
    if $required; then
        exit 2
    fi
}

can_sudo() {
    command -v sudo >/dev/null && { sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v; }; }
}

# Programs that Debian lacks. The versions are fixed so that a new release can't fail old code.
declare -A TOOL_VERSIONS=([lua-language-server]=3.17 [ruff]=0.16 [mypy]=2.3 [pyspark]=4.0)

# install_tool PROGRAM [PACKAGE…] puts one of those on the PATH, from conda-forge.
install_tool() {
    local version=${TOOL_VERSIONS[$1]} client
    local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/warplog/$1-$version
    if [[ ! -x $prefix/bin/$1 ]]; then
        if client=$(type -P micromamba || type -P mamba || type -P conda); then
            heading "Installing $1 $version into $prefix"
            "$client" create -q -y -p "$prefix" -c conda-forge "$1=$version" "${@:2}" >/dev/null
        elif ! command -v "$1" >/dev/null; then
            die "$1 is missing. Install it, or micromamba to have it fetched from conda-forge."
        fi
    fi
    PATH=$prefix/bin:$PATH
}
