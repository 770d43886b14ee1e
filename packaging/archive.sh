#!/usr/bin/env bash
# Makes build/lever-VERSION-linux-x86_64.tar.gz, which runs from any folder on glibc 2.28 or later.
# `./dev archive` runs this. The compiler, glibc and most libraries are conda-forge's.
set -euo pipefail
shopt -s nullglob
cd "$(dirname "$0")/.."

OLDEST_GLIBC=2.28
conda=$PWD/build/conda
openmpi=$PWD/build/conda-openmpi # The two MPIs have files of the same names.
mpich=$PWD/build/conda-mpich
work=$PWD/build/archive
host_libraries=/usr/lib/x86_64-linux-gnu

die() {
	echo "archive: $1" >&2
	exit 1
}

# fetch FOLDER PACKAGE...: unless that folder was made of the same ones.
fetch() {
	[[ -e $1/wanted && $(<"$1/wanted") = "${*:2}" ]] && return
	echo "Fetching into $1"
	micromamba create -q -y -p "$1" -c conda-forge "${@:2}" >/dev/null
	echo "${*:2}" >"$1/wanted"
}

# What conda-forge lacks comes from this machine: two static libraries, and headers that are the same everywhere.
borrow_from_host() {
	ln -sfn -t "$conda/include" /usr/include/{bpf,libiberty,CL,vulkan,vk_video,spirv}
	ln -sf -t "$conda/lib" "$host_libraries"/lib{bpf,iberty}.a
	cat >"$conda/lib/pkgconfig/libbpf.pc" <<-END
		Name: libbpf
		Description: This machine's, linked statically
		Version: $(pkg-config --modversion libbpf)
		Libs: -L$conda/lib -lbpf -lelf -lz
		Cflags: -I$conda/include
	END
}

# The examples are not installed, so they go without this machine's OpenCL and Vulkan loaders.
compile() {
	echo "Building in $work"
	PATH=$PATH:$conda/bin PKG_CONFIG_LIBDIR=$conda/lib/pkgconfig:$conda/share/pkgconfig:$mpich/lib/pkgconfig \
		cmake -S . -B "$work" -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_FLAGS_RELEASE='-O2 -DNDEBUG' \
		-DCMAKE_C_COMPILER="$conda/bin/x86_64-conda-linux-gnu-gcc" -DCMAKE_PREFIX_PATH="$conda" -DLEVER_WERROR=ON \
		-DPKG_CONFIG_EXECUTABLE="$(command -v pkg-config)" -DMPI_C_COMPILER="$openmpi/bin/mpicc" \
		-DLEVER_BPF_CLANG:STRING="clang;-idirafter;/usr/include/x86_64-linux-gnu" \
		-DCMAKE_DISABLE_FIND_PACKAGE_OpenCL=ON -DLEVER_VULKAN_LOADER=OFF >/dev/null
	ninja -k 0 -C "$work" >"$work/log" || { grep -v '^\[' "$work/log" && exit 1; }
}

# credit NAME SOURCE LICENCE_FILE...: for something in the archive that is not lever's own.
credit() {
	mkdir -p "$licences/$1"
	(($# == 2)) || cp -rL "${@:3}" "$licences/$1" # SQLite is in the public domain, and has none.
	echo "$1: $2" >>"$licences/SOURCES"
}

# credit_conda FILE: for the package that installed it, as named within $conda.
credit_conda() {
	local record name recipe
	record=$(grep -lF "\"$1\"" "$conda"/conda-meta/*.json)
	name=$(basename "$record" .json)
	recipe=$(jq -r .extracted_package_dir "$record")/info
	[ -d "$licences/$name" ] ||
		credit "$name" "conda-forge's package of that name, under $(jq -r .license "$record"); its recipe names the source" \
			"$recipe"/licenses/*
}

# Only the command finds these. Neither liblever nor an agent does, so users' programs never get them.
bundle_libraries() {
	local bundled=$tree/lib/lever/bundled library package
	mkdir "$bundled"
	for library in $(ldd "$work/bin/lever" | grep -o "$conda/[^ ]*"); do
		cp -L "$library" "$bundled"
		credit_conda "$(realpath --relative-to="$conda" "$library")"
	done
	credit_conda include/xxhash.h
	cp "$conda"/share/doc/pcre2/LICENCE* "$licences"/pcre2-* # Its package's own only points to this.
	for package in libbpf-dev libiberty-dev; do
		credit "$package" "linked statically, from Debian's source package $(dpkg-query -W \
			-f '${source:Package} ${source:Version}' "$package")" "/usr/share/doc/$package/copyright"
	done
	credit common 'the licences that those of Debian and elfutils refer to' /usr/share/common-licenses/{LGPL-2.1,LGPL-3,GPL-2,GPL-3}
}

# The compiler writes its own folder into everything. The command's path is an RPATH, which comes before
# LD_LIBRARY_PATH, as a cluster's modules fill that with other versions of the same libraries.
# shellcheck disable=SC2016 # The loader expands $ORIGIN.
set_search_paths() {
	local module
	patchelf --force-rpath --set-rpath '$ORIGIN/../lib/lever/bundled' "$tree/bin/lever"
	patchelf --force-rpath --set-rpath '$ORIGIN' "$tree"/lib/lever/bundled/*
	patchelf --remove-rpath "$tree"/lib/liblever.so.*.* "$tree"/lib/lever/*.so
	for module in "$tree"/lib/lever/*.so; do
		[[ $(patchelf --print-needed "$module") != *liblever* ]] || patchelf --set-rpath '$ORIGIN/..' "$module"
	done
}

[ "$(uname -m)" = x86_64 ] || die 'it is only made for x86-64'
command -v micromamba >/dev/null || die 'it needs micromamba, to fetch an old glibc from conda-forge'
# Later releases compile calls into their static libraries that the old glibc lacks.
[ "$(getconf GNU_LIBC_VERSION)" = 'glibc 2.36' ] || die 'it has to be made on Debian 12'

fetch "$conda" gcc_linux-64=12 "sysroot_linux-64=$OLDEST_GLIBC" elfutils liblzma-devel pcre2 zlib zstd libsqlite \
	jansson yaml xxhash protobuf-c
fetch "$openmpi" openmpi=4.1
fetch "$mpich" mpich=4.0
borrow_from_host
compile

name=lever-$("$work/bin/lever" --version | cut -d' ' -f2)-linux-x86_64
tree=$work/$name
licences=$tree/share/doc/lever/licences
rm -rf "$tree"
cmake --install "$work" --prefix "$tree" --strip >/dev/null
bundle_libraries
set_search_paths
tar -C "$work" --sort=name --owner=0 --group=0 -czf "build/$name.tar.gz" "$name"
echo "The archive is $PWD/build/$name.tar.gz"
