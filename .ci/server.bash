# What the scripts that run a command beside a server share. Source it.

dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT

# program NAME PACKAGE prints the path of a program. Unless it is on the PATH, micromamba installs it from conda-forge.
program() {
	local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/shufsql-tools/$2
	command -v "$1" && return
	[[ -x $prefix/bin/$1 ]] || micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$2" >&2 || return
	echo "$prefix/bin/$1"
}

# serve PORT COMMAND... starts a server in $dir, waits until it listens on loopback, and ends it with the script.
serve() {
	local port=$1
	shift
	(cd "$dir" && exec "$@") >"$dir/log" 2>&1 &
	server=$! SECONDS=0
	trap 'kill -KILL $server 2>/dev/null || true; wait $server 2>/dev/null || true; rm -rf "$dir"' EXIT
	until (exec 3<>"/dev/tcp/127.0.0.1/$port") 2>/dev/null; do
		if ((SECONDS > 120)) || ! kill -0 $server 2>/dev/null; then
			echo "$1 did not start:" >&2
			tail -n 30 "$dir/log" >&2
			exit 1
		fi
		sleep 0.2
	done
}
