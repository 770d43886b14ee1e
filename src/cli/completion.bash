# bash completion for lever. The words come from lever itself, so they are never out of date.
_lever() {
	local words
	words=$("$1" __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
complete -o bashdefault -o default -F _lever lever
