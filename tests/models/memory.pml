/*
 * A weak memory for the models. Define THREADS and WORDS before including it.
 *
 * A store waits in its thread's buffer, where only that thread sees it. Stores to different words
 * reach memory in any order, as on aarch64, unless a release or a fence orders them. That includes
 * every order of x86-64. Loads take effect in program order, as acquiring loads do.
 */
#define DEPTH 5
#define FENCE WORDS /* in place of a word: no later store passes this entry */

typedef pending { byte word; byte content; bool releases };
typedef store_buffer { pending entry[DEPTH]; byte count };

byte memory[WORDS];
store_buffer buffer[THREADS];
hidden byte at;

#define is_drained(thread) (buffer[thread].count == 0)
#define entry_of(thread, n) buffer[thread].entry[n]

inline enqueue(thread, to, new_content, is_release) {
    d_step {
        buffer[thread].count < DEPTH;
        at = buffer[thread].count;
        entry_of(thread, at).word = to;
        entry_of(thread, at).content = new_content;
        entry_of(thread, at).releases = is_release;
        buffer[thread].count++
    }
}

#define store_relaxed(thread, to, new_content) enqueue(thread, to, new_content, false)
#define store_release(thread, to, new_content) enqueue(thread, to, new_content, true)
#define release_fence(thread) enqueue(thread, FENCE, 0, true)
#define full_fence(thread) is_drained(thread)
/* A sequentially consistent read-modify-write. */
#define locked(thread, update) d_step { is_drained(thread); update }
/* What membarrier promises: the other thread passes a full fence at some time during the call. */
#define membarrier(other) is_drained(other)

inline load(thread, from, into) {
    d_step {
        into = memory[from];
        for (at : 0 .. DEPTH - 1) {
            if
            :: at < buffer[thread].count && entry_of(thread, at).word == from ->
                into = entry_of(thread, at).content
            :: else
            fi
        }
        skip
    }
}

#define passes(n, earlier) \
    (earlier >= n || \
     (entry_of(me, earlier).word != FENCE && entry_of(me, earlier).word != entry_of(me, n).word))
#define may_drain(n) \
    (n < buffer[me].count && (n == 0 || !entry_of(me, n).releases) && \
     passes(n, 0) && passes(n, 1) && passes(n, 2) && passes(n, 3))

inline drain(n) {
    d_step {
        may_drain(n);
        if
        :: entry_of(me, n).word != FENCE -> memory[entry_of(me, n).word] = entry_of(me, n).content
        :: else
        fi;
        for (at : n .. DEPTH - 2) {
            entry_of(me, at).word = entry_of(me, at + 1).word;
            entry_of(me, at).content = entry_of(me, at + 1).content;
            entry_of(me, at).releases = entry_of(me, at + 1).releases
        }
        entry_of(me, DEPTH - 1).word = 0;
        entry_of(me, DEPTH - 1).content = 0;
        entry_of(me, DEPTH - 1).releases = false;
        buffer[me].count--
    }
}

/* These start first, so each one's process number is that of the thread whose buffer it drains. */
active [THREADS] proctype processor() {
    byte me = _pid;
end:
    do
    :: drain(0)
    :: drain(1)
    :: drain(2)
    :: drain(3)
    :: drain(4)
    od
}
