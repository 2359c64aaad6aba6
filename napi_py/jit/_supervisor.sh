# Runs one build for _toolchain.py, and cleans up after it whatever happens to the program.
#
# Arguments: SECONDS BUILD_ID HEADERS CODE KIB PROFILES KIB PLACE PLACE COMPILER...
# Descriptor 3 is a file that holds the source; the shared object is appended to it. Descriptor 4
# becomes readable when the build is cancelled or the program has gone. The report, on descriptor 1,
# is a line with the outcome and then the start of what the compiler said.
#
# This has a process group of its own, and the first process ends at once. So the terminal's signals
# do not reach a build, and a program that waits for its own children never meets one.

seconds=$1 build_id=$2 headers=$3
code=$4 code_limit=$5 profiles=$6 profiles_limit=$7 place=$8 other_place=$9
shift 9

trim() ( # FOLDER KIB
    [ -n "$1" ] && cd "$1" && ls -1tsk |
        awk -v limit="$2" 'match($2, /^[0-9a-f]+/) && RLENGTH == 32 && (total += $1) > limit {
            print $2 }' | xargs rm -f
)

compile_in() { # FOLDER COMPILER...
    cd "$1" || return
    shift
    TMPDIR=$PWD "$@" </dev/null >log 2>&1 3<&- 4<&-
}

build() {
    trim "$code" "$code_limit"
    trim "$profiles" "$profiles_limit"
    compile_in "$work" "$@" || { echo "status $?"; return; }
    grep -q "$build_id" "$headers/ark_build_id.h" || { echo replaced; return; }
    cat unit.so >&3 && echo built || echo empty
}

# Makes the folder to work in, if PLACE can be written and has 4 MiB to spare.
prepare() { # PLACE
    [ -n "$1" ] && work=$(mktemp -d "$1/napi-py-XXXXXXXXXX") || return
    head -c 4194304 /dev/zero >"$work/room" && rm "$work/room" && cat <&3 >"$work/unit.c" && return
    rm -rf "$work"
    return 1
}

finish() {
    read -r outcome
    trap '' TERM PIPE
    kill -s TERM 0
    said=$(grep -i -m 1 -e error -e 'undefined ref' "$work/log" || head -n 1 "$work/log")
    rm -rf "$work"
    printf '%s\n%.500s' "$outcome" "$said"
    kill -s KILL 0
}

{
    prepare "$place" || prepare "$other_place" || { echo nowhere; exit; }
    # The first of the three to speak decides the outcome.
    {
        { read -r _ <&4; echo cancelled; } &
        { sleep "$seconds" && echo late; } &
        build "$@"
    } | finish
} &
