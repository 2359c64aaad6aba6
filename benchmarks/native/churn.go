// The peer of churn.c, with the same arguments and output.
package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/metrics"
	"strconv"
	"sync"
	"syscall"
	"time"
)

const batch, microseconds = 50, 20000

type record[Numbers any] struct {
	name    string
	numbers Numbers
}

type node[Numbers any] struct {
	next *node[Numbers]
	record[Numbers]
}

type worker struct {
	random         uint64
	longest, total time.Duration
	batches        [microseconds]int
}

var layout string
var records, replacements int
var text = []byte("a replacement")

// Gives the function that puts a new record at an index. A slice of pointers stands for proxies too.
func container[Numbers any]() func(index int, replaces bool) {
	switch layout {
	case "list":
		first := &node[Numbers]{}
		last := first
		return func(_ int, replaces bool) {
			last.next = &node[Numbers]{record: record[Numbers]{name: string(text)}}
			last = last.next
			if replaces {
				first = first.next
			}
		}
	case "map":
		all := map[int]*record[Numbers]{}
		return func(index int, _ bool) { all[index] = &record[Numbers]{name: string(text)} }
	}
	all := make([]*record[Numbers], records+1)
	if layout == "young" || layout == "handles" {
		return func(index int, replaces bool) {
			if replaces {
				index = records
			}
			all[index] = &record[Numbers]{name: string(text)}
		}
	}
	return func(index int, _ bool) { all[index] = &record[Numbers]{name: string(text)} }
}

func (w *worker) work(put func(int, bool), built *sync.WaitGroup) {
	for i := range records {
		put(i, false)
	}
	built.Done()
	built.Wait()
	began := time.Now()
	for done := 0; done < replacements; done += batch {
		for range batch {
			w.random ^= w.random << 13
			w.random ^= w.random >> 7
			w.random ^= w.random << 17
			put(int((w.random>>32)*uint64(records)>>32), true)
		}
		took := time.Since(began) - w.total
		w.batches[min(took.Microseconds(), microseconds-1)]++
		w.longest = max(w.longest, took)
		w.total += took
	}
}

func argument(position int) int {
	number, _ := strconv.Atoi(os.Args[position])
	return number
}

func main() {
	threads := argument(4)
	layout, records, replacements = os.Args[1], argument(2)/threads, argument(5)/threads
	numbers := argument(3) - 1
	if layout == "list" {
		numbers-- // the link is a field
	}
	newContainer := map[int]func() func(int, bool){
		2: container[[2]float64], 3: container[[3]float64], 7: container[[7]float64],
	}[numbers]
	workers := make([]worker, threads)
	var built, ended sync.WaitGroup
	built.Add(threads)
	for i := range workers {
		workers[i].random = uint64(argument(6)+i+1) * 0x9E3779B97F4A7C15
		ended.Go(func() { workers[i].work(newContainer(), &built) })
	}
	ended.Wait()
	var longest, total time.Duration
	for i := range workers {
		longest, total = max(longest, workers[i].longest), total+workers[i].total
	}
	at := microseconds
	for slower := 0; slower <= threads*replacements/batch/1000; {
		at--
		for i := range workers {
			slower += workers[i].batches[at]
		}
	}
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	var pause uint64
	for _, ns := range stats.PauseNs {
		pause = max(pause, ns)
	}
	fmt.Println(longest.Nanoseconds(), (at+1)*1000, float64(total)/float64(threads*replacements),
		usage.Maxrss*1024, live[0].Value.Uint64(), pause)
}
