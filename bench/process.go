//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/kiso-iac/kiso/internal/supervisor"
)

const sampleInterval = 5 * time.Millisecond

// cost is what a command took.
type cost struct {
	// wall ends when the command exits; cpu includes all that it left running.
	wall, cpu time.Duration
	peak      memory
}

func (c *cost) add(other cost) {
	c.wall, c.cpu, c.peak = c.wall+other.wall, c.cpu+other.cpu, c.peak.larger(other.peak)
}

func (c cost) wallMillis() float64 { return c.wall.Seconds() * 1000 }
func (c cost) cpuMillis() float64  { return c.cpu.Seconds() * 1000 }

// memory is in MiB.
type memory struct {
	// The resident high-water marks: the command's, and the largest sum of supervisors alive together.
	// They need not coincide, and each includes the binary's pages, so total errs high.
	command, supervisors float64
	// proportional is the largest sum of their proportional set sizes, which counts a shared page once.
	proportional float64
}

func (m memory) total() float64 { return m.command + m.supervisors }

func (m memory) larger(other memory) memory {
	return memory{max(m.command, other.command), max(m.supervisors, other.supervisors), max(m.proportional, other.proportional)}
}

// adoptOrphans makes this process the parent of any descendant that outlives
// its own. Otherwise a supervisor that ends just after its command would go to
// init, and take the engine's CPU time with it.
func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// measure runs cmd and waits for all its descendants. This process must have no other child.
func measure(cmd *exec.Cmd, sampleMemory bool) (c cost, err error) {
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // so that Kiso stops its runs
	before, began := childrenCPU(), time.Now()
	if err := cmd.Start(); err != nil {
		return c, err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	for sampleMemory && len(exited) == 0 {
		c.peak = c.peak.larger(sample(cmd.Process.Pid))
		time.Sleep(sampleInterval)
	}
	err = <-exited
	c.wall = time.Since(began)
	for {
		if _, err := unix.Wait4(-1, nil, 0, nil); err != nil && !errors.Is(err, unix.EINTR) {
			break
		}
	}
	c.cpu = childrenCPU() - before
	if sampleMemory && c.peak.command == 0 {
		err = cmp.Or(err, errors.New("its memory could not be read from /proc"))
	}
	return c, err
}

func childrenCPU() time.Duration {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_CHILDREN, &usage) // fails only for bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// sample reads the memory of a kiso command and its supervisors. The kernel's
// own total at exit will not do: it is that of the largest descendant, the engine.
func sample(pid int) memory {
	m := memory{command: highWater(strconv.Itoa(pid)), proportional: proportional(strconv.Itoa(pid))}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		for child := range strings.FieldsSeq(readProc(list)) {
			if strings.Contains(readProc("/proc/"+child+"/cmdline"), "\x00"+supervisor.Command+"\x00") {
				m.supervisors += highWater(child)
				m.proportional += proportional(child)
			}
		}
	}
	return m
}

func highWater(pid string) float64 { return mebibytesOf(pid, "status", "VmHWM:") }

func proportional(pid string) float64 { return mebibytesOf(pid, "smaps_rollup", "Pss:") }

func resident(pid int) float64 { return mebibytesOf(strconv.Itoa(pid), "status", "VmRSS:") }

func mebibytesOf(pid, file, field string) float64 {
	var kib float64
	_, rest, _ := strings.Cut(readProc("/proc/"+pid+"/"+file), field)
	_, _ = fmt.Sscan(rest, &kib) // a process that has exited has none
	return kib / 1024
}

// readProc returns "" for a process that is gone.
func readProc(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}
