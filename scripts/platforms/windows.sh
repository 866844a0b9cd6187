#!/usr/bin/env bash
# Run Windows' own Python on this checkout, under Wine and with no network.
#
#   scripts/platforms/windows.sh -m skillctl list
#   scripts/platforms/windows.sh -m pytest -q tests/install/test_add.py
#
# The user is "Zoé Test", who has no right to make links. git is Linux's, behind git_bridge.c.
# Needs x86-64 Linux and micromamba. On Debian and Ubuntu it installs the rest; elsewhere, install
# Wine, MinGW's gcc, ip and git. All else is kept in WORK (default: .venv-windows).
set -euo pipefail
here=$(dirname "$(realpath "$0")")
checkout=$(realpath "$here/../..")
WORK=$(realpath -m "${WORK:-$checkout/.venv-windows}")
user="Zoé Test"
drive=$WORK/prefix/drive_c
python=$drive/py
packages=$python/Lib/site-packages
compile=x86_64-w64-mingw32-gcc

# Run a command with a clean environment, a throw-away home, and loopback alone. Temporary files
# are kept in memory, where flushing them costs nothing. Without mountmgr.sys, which each stat
# would ask for the disk's serial number, a stat is seven times as fast.
isolated() {
    env -i PATH="$PATH" TERM="${TERM:-dumb}" LANG=C.UTF-8 HOME="$WORK/home" USER="$user" \
        WINEPREFIX="$WORK/prefix" WINEDEBUG=-all WINEPATH='C:\py;C:\git' \
        WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe,winedbg.exe,mountmgr.sys=" \
        unshare --net --mount --map-root-user sh -c '
            ip link set lo up
            for temp in Temp AppData/Local/Temp; do
                temp=$WINEPREFIX/drive_c/users/$USER/$temp
                [ ! -d "$temp" ] || mount -t tmpfs tmpfs "$temp"
            done
            "$@"; code=$?
            wineserver -k; wineserver -w; exit $code' sh "$@"
}

install_programs() {
    command -v micromamba >/dev/null || { echo "error: install micromamba first" >&2; exit 1; }
    for program in wine $compile ip git; do
        command -v "$program" >/dev/null && continue
        command -v apt-get >/dev/null || { echo "error: install $program first" >&2; exit 1; }
        local as_root=; [ "$(id -u)" = 0 ] || as_root=sudo
        $as_root apt-get update
        $as_root apt-get install --yes --no-install-recommends \
            wine wine64 gcc-mingw-w64-x86-64-win32 iproute2 git
    done
}

install_python() {
    rm -rf "$WORK/prefix" "$WORK"/*.done
    mkdir -p "$WORK/home"
    isolated sh -c 'wine wineboot --init && wine winecfg -v win10 && wineserver -w'
    CONDA_OVERRIDE_WIN=10 micromamba create -qy -r "$WORK/mamba" -p "$python" --platform win-64 \
        -c conda-forge --override-channels python=3.12
    rm -rf "$python/lib" "$WORK/mamba"  # A stray `lib` would hide `Lib`.
}

install_packages() {
    # uv, unlike pip --platform, reads markers as Windows does, and so adds colorama and pywin32.
    python3 -m venv "$WORK/uv"
    "$WORK/uv/bin/pip" install --quiet --disable-pip-version-check uv
    rm -rf "$packages"
    "$WORK/uv/bin/uv" pip install --quiet --no-cache --python-platform windows \
        --python-version 3.12 --target "$packages" "${checkout}[dev]" pytest-timeout
    rm -r "$packages/skillctl" "$WORK/uv"  # Its metadata stays; the code is read from the checkout.
}

build_bridges() {
    # Extensions written in Rust, such as pydantic's, need one function that Wine 8 lacks.
    echo 'char SystemFunction036(void *, long);
          int ProcessPrng(void *to, long long n) { return SystemFunction036(to, n); }' |
        $compile -shared -o "$python/bcryptprimitives.dll" -xc - -ladvapi32
    mkdir -p "$drive/git"
    printf '[core]\nautocrlf = true\nsymlinks = false\n' > "$WORK/gitconfig"  # As Git for Windows.
    $compile -O1 -municode -o "$drive/git/git.exe" "$here/git_bridge.c" \
        -DDRIVE_C="\"$drive\"" -DSYSTEM_CONFIG="\"$WORK/gitconfig\""
}

# Run a step, unless it has succeeded with the same code and the same files.
once() {
    local step=$1 inputs; shift
    inputs=$({ declare -f "$step"; echo "$WORK"; cat /dev/null "$@"; } | sha256sum)
    [ "$(cat "$WORK/$step.done" 2>/dev/null)" != "$inputs" ] || return 0
    echo "${step/_/ } in $WORK" >&2
    "$step" 2>&1 | cat >&2
    echo "$inputs" > "$WORK/$step.done"
}

install_programs
mkdir -p "$WORK"
exec 9> "$WORK/turn"
flock 9  # Two runs would share one wineserver, and the first to end would stop it.
once install_python
once install_packages "$checkout/pyproject.toml"
once build_bridges "$here/git_bridge.c"
cp -u "$here/wine_gaps.py" "$packages"
printf 'Z:%s\nimport wine_gaps\n' "$checkout" > "$packages/skillctl.pth"

if [ -t 1 ]; then
    isolated wine "$python/python.exe" "$@"
else  # Python under Wine 8 cannot start on a redirected file, only on a pipe.
    { isolated wine "$python/python.exe" "$@" 2>&1 >&3 | cat >&2; } 3>&1 | cat
fi
