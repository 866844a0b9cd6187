#!/usr/bin/env bash
# Run a command with HOME and TMPDIR on a disk that ignores case and Unicode form, as APFS does.
# Both lie behind a link, as /var does on macOS, and have a space and an accent in their paths.
# The command has its own mounts, and no network but loopback.
#
#   scripts/platforms/macos_disk.sh .venv/bin/python -m pytest -q tests/catalog
#   scripts/platforms/macos_disk.sh bash
#
# Needs Linux, root and /dev/fuse. What else is missing is installed with apt-get.
# The files last in WORK/disk; delete WORK to reset.
set -euo pipefail
source=$(dirname "$0")/foldfs.c
export WORK=${WORK:-${TMPDIR:-/tmp}/skillctl-macos-disk}

if [ -z "${HAS_OWN_MOUNTS:-}" ]; then
    if [ "$(id -u)" != 0 ] || [ ! -e /dev/fuse ]; then
        echo "error: the macOS-like disk needs root and /dev/fuse" >&2
        exit 1
    fi
    if ! { hash gcc ip pkg-config && pkg-config --exists fuse3 libutf8proc; } 2>/dev/null; then
        apt-get update -qq
        apt-get install -qq -y gcc pkg-config iproute2 fuse3 libfuse3-dev libutf8proc-dev
    fi
    HAS_OWN_MOUNTS=1 exec unshare --mount --net "$0" "$@"
fi

user="Zoé Test"
mkdir -p "$WORK/disk/var/$user"/{home,tmp} "$WORK/private"
ln -sfn private/var "$WORK/var"
if [ "$source" -nt "$WORK/foldfs" ]; then
    gcc -O2 -o "$WORK/foldfs" "$source" $(pkg-config --cflags --libs fuse3 libutf8proc)
fi
ip link set lo up
"$WORK/foldfs" "$WORK/disk" "$WORK/private" & server=$!
trap 'kill $server' EXIT
until mountpoint -q "$WORK/private"; do kill -0 $server; sleep 0.1; done
env -i PATH="$PATH" LANG=C.UTF-8 TERM="${TERM:-dumb}" \
    HOME="$WORK/var/$user/home" TMPDIR="$WORK/var/$user/tmp" "$@"
