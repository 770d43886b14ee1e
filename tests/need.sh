# shellcheck shell=bash
# How a test says what it needs of the machine. Call these before the test's first assertion.
# A guard asks about the machine, and never tries what the test is there to try.
# tests/run-test reads the notes that they leave in $NOTES, and decides whether a skip is allowed.

# skip_part REASON: the test leaves something out, and goes on.
skip_part() {
	echo "$1" >>"${NOTES:?run this through ctest}/skips"
}

# skip REASON: the test ends here.
skip() {
	skip_part "$1"
	exit 80
}

# fail REASON: the test fails, even if its output is discarded or is as expected.
fail() {
	echo "$1" >>"${NOTES:?run this through ctest}/failures"
}

# need PROGRAM...: each is on the PATH. So are the programs that CMake builds for the tests.
need() {
	local program
	for program; do
		type -P "$program" >/dev/null || skip "there is no $program"
	done
}

# need_file PATH...
need_file() {
	local path
	for path; do
		[ -e "$path" ] || skip "there is no $path"
	done
}

# need_cores COUNT
need_cores() {
	(($(nproc) >= $1)) || skip "there are fewer than $1 cores"
}

# need_namespaces OPTION...: those that unshare makes with these options.
need_namespaces() {
	unshare "$@" true 2>/dev/null || skip "'unshare $*' is not permitted"
}

# need_shared: sets SHARED to the folder beside the checkout that has other projects' files.
need_shared() {
	SHARED=${SOURCE%/*}/shared
	[ -d "$SHARED" ] || skip 'there is no ../shared'
}

# need_perfetto: then `perfetto_sql TRACE [QUERY]...` asks Perfetto's own engine.
need_perfetto() {
	need_shared
	need node micromamba
	# The first call installs the engine, which two tests must not do at once.
	flock "$BUILD/perfetto.lock" "$SHARED/tools/perfetto-sql" "$SOURCE/tests/data/every-kind.json" \
		&>"$NOTES/perfetto.log" || skip "Perfetto's engine does not start: $(tail -n 1 "$NOTES/perfetto.log")"
}

perfetto_sql() {
	"$SHARED/tools/perfetto-sql" "$@"
}

has_cuda() {
	PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
	type -P nvcc >/dev/null
}

need_cuda() {
	has_cuda || skip 'there is no CUDA toolkit'
}

need_gpu() {
	[[ $(nvidia-smi -L 2>/dev/null) == GPU* ]] || skip 'there is no NVIDIA GPU'
	need_cuda
}

# need_pocl: makes PoCL, which runs OpenCL on the CPU, the only driver.
need_pocl() {
	export OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd
	need_file "$OCL_ICD_VENDORS"
}

# need_lavapipe: makes lavapipe, which runs Vulkan on the CPU, the only driver. It gets 8 lanes.
need_lavapipe() {
	export VK_ICD_FILENAMES LP_NATIVE_VECTOR_WIDTH=256
	VK_ICD_FILENAMES=/usr/share/vulkan/icd.d/lvp_icd.$(uname -m).json
	[ -e "$VK_ICD_FILENAMES" ] || VK_ICD_FILENAMES=/usr/share/vulkan/icd.d/lvp_icd.json # Debian 13
	need_file "$VK_ICD_FILENAMES"
}

# need_kernel_engine: skips only where lever says that the machine or the build lacks something. If
# the kernel rejects lever's BPF program, or lever gives no answer, the test fails.
need_kernel_engine() {
	local answer
	answer=$(command lever doctor --format json |
		jq -r '.tables[][] | select(.check == "kernel engine") | "\(.status): \(.detail)"')
	case $answer in
	ok:*) ;;
	missing:*) skip "the kernel engine is $answer" ;;
	*) fail "the kernel engine is ${answer:-not in what lever doctor printed}" && exit 1 ;;
	esac
}

# need_offload: then `offload ARGUMENT...` compiles for LLVM's OpenMP device, which is the CPU with memory of its own.
need_offload() {
	LIBOMP=$SOURCE/build/libomp-19/usr/lib/llvm-19/lib
	[ -d "$LIBOMP" ] || LIBOMP=/usr/lib/llvm-19/lib
	need clang-19 clang-linker-wrapper-19
	need_file "$LIBOMP/libomptarget.so"
	export LD_LIBRARY_PATH=$LIBOMP${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

offload() {
	LIBRARY_PATH=$LIBOMP clang-19 -g -O2 -fopenmp -fopenmp-targets="$(uname -m)-pc-linux-gnu" \
		-idirafter "$LIBOMP/clang/19/include" -L"$LIBOMP" "$@"
}
