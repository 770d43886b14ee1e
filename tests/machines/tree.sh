# shellcheck shell=bash
# Runs commands in another system's tree of files, on this kernel. The tree itself stays clean: what
# the commands change goes to ./TREE/changes, by the tree's last name.

# open_tree FOLDER: sets `changes`, and gives the system a user who is called "user".
open_tree() {
	tree=$1
	changes=$PWD/${1##*/}/changes
	mkdir -p "$changes"/{../work,../root,etc,dev,proc,sys,tmp,opt/conda,home/user}
	chmod 1777 "$changes/tmp"
	chown 1000:1000 "$changes/home/user"
	cp -L /etc/{hosts,resolv.conf} "$changes/etc"
	[ ! -e "$changes/etc/passwd" ] || return 0
	cp "$tree"/etc/{passwd,group,shadow} "$changes/etc" 2>/dev/null || true
	echo 'user:x:1000:1000::/home/user:/bin/bash' >>"$changes/etc/passwd"
	echo 'user:x:1000:' >>"$changes/etc/group"
	echo 'user:*:::::::' >>"$changes/etc/shadow"
}

# as_id ID COMMAND...: in the tree that was opened last, in the user's home folder. If CONDA names a
# folder, that is /opt/conda. The tree is moved over /, as a mere chroot may not make user namespaces.
as_id() {
	# shellcheck disable=SC2016 # The inner shell expands them.
	unshare --mount bash -ec '
		mount -t overlay -o "lowerdir=$1,upperdir=$2,workdir=$2/../work" overlay "$2/../root"
		cd "$2/../root"
		for folder in dev proc sys; do mount --rbind /$folder $folder; done
		[ -z "${CONDA-}" ] || mount --bind -r "$CONDA" opt/conda
		mount --move . /
		exec env -i HOME=/home/user USER=user LANG=C.UTF-8 PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin \
			unshare --root=. --wd=/home/user --setuid="$3" --setgid="$3" "${@:4}"' bash "$tree" "$changes" "$@"
}

as_root() {
	as_id 0 "$@"
}

as_user() {
	as_id 1000 "$@"
}

# answers LEVER COMMAND...: the user profiles a command. Prints the parts that the answer has.
answers() {
	as_user "$1" profile -- "${@:2}" 2>answer >/dev/null || cat answer
	grep -o -e 'of wall time' -e 'What to fix first' -e '^1\. .* to gain' -e '^function' -e '^wait' answer |
		sed 's/^1.*/a gain/' | paste -sd,
}
