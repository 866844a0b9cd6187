#!/usr/bin/env bash
# Pass one project through git between Linux, Wine and the macOS-like disk. Each checks it, changes
# it and checks it again. It needs what windows.sh and macos_disk.sh need. WORK is Wine's folder.
#
#   scripts/platforms/round_trip.sh .venv/bin/python
set -euo pipefail
python=$1
cd "$(dirname "$0")/../.."
shared=$(mktemp -d)
trap 'rm -rf "$shared"' EXIT
turn=(-m scripts.platforms.round_trip)

on_linux() {
    env -i PATH="$PATH" LANG=C.UTF-8 HOME="$shared/linux/Zoé Test" \
        unshare --net "$python" "${turn[@]}" "$1" "$shared"
}
on_windows() { scripts/platforms/windows.sh "${turn[@]}" "$1" "Z:$shared" "Z:$shared/windows/Zoé Test"; }
on_macos() { WORK=$shared/macos scripts/platforms/macos_disk.sh "$python" "${turn[@]}" "$1" "$shared"; }

on_linux start
on_windows add_and_patch
on_macos add_accents
on_linux update
on_windows patch_again
on_macos remove
on_linux finish
on_windows finish
on_macos finish
echo "The project passed sync --check at every turn."
