// Package ubtuiprobe is built into a project beside its mutants. It turns one of them on, or records which are reached.
//
// It keeps to what the oldest language version allows. The race detector is told to look away from the hot paths:
// a lost step or a repeated note does no harm, while a lock there would hide the project's own races.
package ubtuiprobe

import (
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
)

const slots = 1 << 13

var (
	active, limit, patience = readOrders()

	steps   uint64
	recent  [slots]uint64 // Spares most visits to a site the lock around noted.
	noted   = map[uint64]bool{}
	lock    sync.Mutex
	started = time.Now()
)

func init() {
	if active == 0 {
		note("start")
	}
}

func readOrders() (uint64, uint64, time.Duration) {
	orders, err := os.ReadFile(exchange + "/orders")
	if err != nil {
		panic(err)
	}
	var numbers [3]uint64
	for place, word := range strings.Fields(string(orders)) {
		numbers[place], _ = strconv.ParseUint(word, 10, 64)
	}
	return numbers[0], numbers[1], time.Duration(numbers[2])
}

func note(event string) {
	trace, err := os.OpenFile(exchange+"/trace", os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0644)
	if err == nil {
		_, err = trace.WriteString(event + "\n")
		trace.Close()
	}
	if err != nil {
		panic(err) // A site that went unrecorded would be called uncovered.
	}
}

// Is reports whether the mutant is the one that is turned on.
func Is(mutant uint64) bool { return mutant == active }

// At is Is, at the mutant's own site, or at a landmark.
func At(mutant uint64) bool {
	if active == 0 {
		reach(mutant)
	}
	return mutant == active
}

//go:norace
func reach(mutant uint64) {
	if recent[mutant%slots] == mutant {
		return
	}
	lock.Lock()
	defer lock.Unlock()
	recent[mutant%slots] = mutant
	if !noted[mutant] {
		noted[mutant] = true
		note("site " + strconv.FormatUint(mutant, 10))
	}
}

// Test marks the start of a test.
//
//go:norace
func Test(name string) {
	if active != 0 {
		return
	}
	lock.Lock()
	defer lock.Unlock()
	recent, noted = [slots]uint64{}, map[uint64]bool{}
	note("test " + name + " " + strconv.FormatInt(int64(time.Since(started)), 10))
}

// Step counts one turn of a loop.
//
//go:norace
func Step() {
	if steps++; steps > limit {
		passLimit()
	}
}

// A process has no hook at its exit, so a recording notes the count each time that it doubles.
//
//go:norace
func passLimit() {
	if active == 0 {
		limit = 2*steps + 1024
		note("steps " + strconv.FormatUint(limit, 10))
		return
	}
	limit = steps + 1024
	if time.Since(started) > patience {
		note("overrun")
		os.Exit(3)
	}
}
