#!/usr/bin/env bash
# An ordinary user of a clean Debian 13, who has sudo, does as the README says with a copy of these files.
# `./dev try debian-13` runs this. What it installs and builds stays in build/try for the next time.
set -euo pipefail
cd "$(dirname "$0")/../.."
source=$PWD
# shellcheck source=tests/machines/tree.sh
. tests/machines/tree.sh

mkdir -p build/try && cd build/try
open_tree "$source/build/trees/trixie"
mkdir -p "$changes/etc/sudoers.d"
echo 'user ALL=(ALL) NOPASSWD: ALL' >"$changes/etc/sudoers.d/user"
# A network that signs with its own certificates has to be trusted there too.
mkdir -p "$changes/usr/local/share"
cp -r /usr/local/share/ca-certificates "$changes/usr/local/share"
as_root update-ca-certificates >/dev/null
git -C "$source" ls-files -z | tar -C "$source" --null -T - -c |
	as_user sh -ec 'mkdir -p lever; cd lever; find . -mindepth 1 -maxdepth 1 ! -name build ! -name node_modules -exec rm -r {} +; tar x'
as_user sh -ec 'cd lever; ./dev demo; ./dev test'
