# shellcheck shell=bash
# Sourced by the tests that run lever on another kernel, under qemu. Emulation is slow, so the guest
# has only busybox and what a test gives it, and it only records: the test reads the results here.

# shellcheck source=tests/profile/env.sh
. "$SOURCE/tests/profile/env.sh"

# give FILE...: the guest gets each at the path that it has here, and the libraries that it loads.
give() {
	local file
	mkdir -p guest
	for file; do
		realpath -s "$file"
		ldd "$file" 2>/dev/null | grep -o '/[^(]*[^( ]'
	done | sort -u | xargs -d '\n' cp -L --parents -t guest
}

# boot KERNEL: runs the script on stdin in the guest, as root and in this folder, and prints its output.
# The files that it leaves in out/ come back, as a tar archive on the second serial port.
# The guest has one core, and its clock counts instructions, so the load here does not change its times.
boot() {
	give "$(type -P busybox)" "$BUILD/bin/lever" "$BUILD"/lib/lever/liblever-{waits,causal}.so
	mkdir -p guest/{bin,dev,proc,sys,tmp} "guest$PWD/out"
	cat >guest/script
	cat >guest/init <<-END
		#!$(type -P busybox) sh
		$(type -P busybox) --install -s /bin
		export PATH='/bin:$BUILD/bin'
		mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev
		ip link set lo up
		cd '$PWD'
		sh /script >out/output 2>&1
		stty -F /dev/ttyS1 raw
		tar c out >/dev/ttyS1
		reboot -f
	END
	chmod +x guest/init
	(cd guest && find . | busybox cpio -o -H newc 2>/dev/null) >guest.cpio
	timeout 280 qemu-system-x86_64 -nodefaults -display none -no-reboot -cpu Nehalem -m 1G -icount shift=0,sleep=off \
		-kernel "$1" -initrd guest.cpio -serial file:console -serial file:out.tar \
		-append 'console=ttyS0 quiet panic=-1 tsc=reliable mitigations=off cryptomgr.notests' </dev/null
	if tar xmf out.tar; then cat out/output; else cat console && return 1; fi
}
