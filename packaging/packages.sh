# shellcheck shell=bash disable=SC2034 # ./dev uses the lists.
# The packages that each of ./dev's commands needs, by Debian 12's names, and how it installs them.

for_build=(gcc libc6-dev g++ cmake ninja-build pkg-config libdw-dev libpcre2-dev zlib1g-dev
	libzstd-dev libsqlite3-dev libjansson-dev libyaml-dev libxxhash-dev libiberty-dev clang
	libprotobuf-c-dev protobuf-c-compiler)
for_devices=()
if [ -z "${MINIMAL-}" ]; then
	for_build+=(libbpf-dev ocl-icd-opencl-dev libvulkan-dev spirv-headers glslang-tools)
	# Open MPI stays the default one: Debian gives its alternatives a higher priority than MPICH's.
	for_devices=(pocl-opencl-icd mesa-vulkan-drivers vulkan-validationlayers spirv-tools clang-19 clang-tools-19
		libopenmpi-dev openmpi-bin mpich libmpich-dev iproute2 strace redis-tools chromium firefox-esr fonts-dejavu-core)
fi
for_test=("${for_build[@]}" "${for_devices[@]}" libcmocka-dev python3-cram jq zstd sqlite3 gfortran git make
	groff-base dpkg-dev file ccache python3-nbclient python3-ipykernel coz-profiler nodejs libjemalloc2
	libtcmalloc-minimal4 libomp-dev abigail-tools linux-perf binutils-gold)
for_bench=("${for_test[@]}" uftrace libsimdjson-dev libleveldb-dev libbz2-dev liblzma-dev pigz pbzip2 xz-utils
	lbzip2 plzip redis-server x264 heaptrack)
for_check=("${for_test[@]}" clang-format clang-tidy shellcheck libclang-rt-dev qemu-user libsimdjson-dev
	python3-pyflakes libleveldb-dev libbz2-dev liblzma-dev)
[ "$(uname -m)" = aarch64 ] || for_check+=(g++-aarch64-linux-gnu)

# Another package that serves as well, and is all that some releases have.
declare -A or_else=(
	[libtcmalloc-minimal4]=libtcmalloc-minimal4t64 # Debian 13 and Ubuntu 24.04
	[linux-perf]=linux-tools-$(uname -r) # Ubuntu has a perf for each kernel.
	[binutils-gold]=binutils # Only Debian 13 has dwp in a package of its own.
	[busybox]=busybox-static # Ubuntu comes with it, and the two conflict.
)

# What some releases lack. The tests that need one of these are then skipped.
optional=(
	libclang-rt-dev clang-19 clang-tools-19 # Ubuntu 22.04, where the first is within clang
	chromium firefox-esr # Ubuntu, whose browsers are snaps
	linux-perf # Ubuntu, under a kernel that is not its own
	coz-profiler # Debian 13
)

# For other systems: what a package provides, where its name does not say.
declare -A provides=(
	[gcc]='a C compiler' [libc6-dev]='the headers of libc' [g++]='a C++ compiler and libstdc++'
	[cmake]='CMake 3.16 or later' [ninja-build]=Ninja [pkg-config]=pkg-config
	[libdw-dev]='libdw and libelf, from elfutils' [libpcre2-dev]=PCRE2 [zlib1g-dev]=zlib
	[libzstd-dev]=zstd [libsqlite3-dev]=SQLite [libjansson-dev]=jansson [libsimdjson-dev]=simdjson
	[libxxhash-dev]="xxHash 0.8 or later" [libiberty-dev]="libiberty, from binutils"
	[libprotobuf-c-dev]=protobuf-c [protobuf-c-compiler]="protobuf-c's compiler" [linux-perf]=perf
	[libyaml-dev]=libyaml [libcmocka-dev]=cmocka [python3-cram]=cram [libclang-rt-dev]="clang's sanitizers"
	[libbpf-dev]='libbpf 1.0 or later, for the kernel engine (optional)'
	[ocl-icd-opencl-dev]="OpenCL's headers and loader (optional)" [libopenmpi-dev]='MPI (optional)'
	[libvulkan-dev]="Vulkan's headers and loader (optional)" [spirv-headers]="SPIR-V's headers (optional)"
	[abigail-tools]=abidiff [groff-base]=groff [dpkg-dev]=dpkg-shlibdeps [g++-aarch64-linux-gnu]='gcc and g++ for arm64'
)

is_installed() {
	[[ $(dpkg-query -W -f '${db:Status-Abbrev}\n' "$@" 2>/dev/null) == *ii* ]]
}

# to_install PACKAGE...: their names in this release, as far as apt's lists say that it has them.
to_install() {
	local package other known=
	[ -z "$(apt-get indextargets 'Identifier: Packages')" ] || known=" $(apt-cache pkgnames | tr '\n' ' ')"
	for package; do
		other=${or_else[$package]:-$package}
		if [[ ! $known || $known == *" $package "* ]]; then
			echo "$package"
		elif [[ $known == *" $other "* || " ${optional[*]} " != *" $package "* ]]; then
			echo "$other"
		else
			echo "dev: this release has no $package; going on without it" >&2
		fi
	done
}

# need PACKAGE...
need() {
	local package missing=() names=() sudo=()
	if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
		echo "This is not Debian or Ubuntu. If a step fails, install these, with their headers:"
		for package; do echo "  ${provides[$package]:-$package}"; done
		return
	fi
	for package; do
		is_installed "$package" "${or_else[$package]:-$package}" || missing+=("$package")
	done
	((${#missing[@]})) || return 0
	mapfile -t names < <(to_install "${missing[@]}" 2>/dev/null)
	((${#names[@]})) || return 0

	if ((EUID != 0)); then
		command -v sudo >/dev/null || { echo "dev: there is no sudo; as root, install: ${names[*]}" >&2 && exit 1; }
		sudo=(sudo)
	fi
	"${sudo[@]}" apt-get update -qq || echo "dev: going on with the package lists that there are" >&2
	mapfile -t names < <(to_install "${missing[@]}")
	echo "Installing: ${names[*]}"
	"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
		apt-get install -qq -y --no-install-recommends "${names[@]}" >/dev/null
}

# LLVM 19's runtime for OpenMP offload. It is only unpacked, as installing it would remove libomp-dev.
need_offload() {
	[[ -z ${MINIMAL-} && ! -d build/libomp-19 ]] && command -v clang-19 apt-get >/dev/null || return 0
	mkdir -p build/libomp-debs
	(cd build/libomp-debs && apt-get download -qq libomp5-19 libomp-19-dev &&
		for package in ./*.deb; do dpkg -x "$package" ../libomp-19; done) ||
		echo "dev: going on without LLVM's runtime for OpenMP offload" >&2
}

# The report's checkers and browser driver. Some builds of Node have npm within them.
need_web() {
	command -v npm >/dev/null || need npm
	src/report/web/check install
}
