// Package servers starts real servers on loopback for tests and benchmarks.
package servers

import (
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"
)

// Installed returns the path in a variable, and skips the test if that is not set.
func Installed(tb testing.TB, variable, installer string) string {
	tb.Helper()
	if os.Getenv(variable) == "" {
		tb.Skipf("%s is not set; make test installs what it names, and sets it, where there is %s", variable, installer)
	}
	return os.Getenv(variable)
}

// FreePort returns a loopback port that nothing listens on. It lies below those that the kernel gives to any
// new connection, and its UDP twin is held until the test ends, so that no other test gets it before its server starts.
func FreePort(tb testing.TB) string {
	tb.Helper()
	const lowest, firstEphemeral = 20000, 32768
	for _, offset := range rand.Perm(firstEphemeral - lowest) {
		port := strconv.Itoa(lowest + offset)
		claim, err := net.ListenPacket("udp", "127.0.0.1:"+port)
		if err != nil {
			continue
		}
		tb.Cleanup(func() { _ = claim.Close() })
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			check(tb, listener.Close())
			return port
		}
	}
	tb.Fatal("no loopback port is free")
	return ""
}

// Serve starts a server in a folder and waits until it is ready. It is killed with its children when the test ends.
func Serve(tb testing.TB, dir string, ready func() bool, argv ...string) {
	tb.Helper()
	output, err := os.CreateTemp(dir, "server-*.log")
	check(tb, err)
	server := exec.Command(argv[0], argv[1:]...)
	server.Dir, server.Stdout, server.Stderr, server.SysProcAttr = dir, output, output, &syscall.SysProcAttr{Setpgid: true}
	server.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "AWS_EC2_METADATA_DISABLED=true"}
	check(tb, server.Start())
	exited := make(chan bool, 1)
	go func() { exited <- server.Wait() == nil }()
	tb.Cleanup(func() {
		_ = syscall.Kill(-server.Process.Pid, syscall.SIGKILL)
		<-exited
		_ = output.Close()
		if said, _ := os.ReadFile(output.Name()); tb.Failed() && len(said) > 0 {
			tb.Logf("%s said:\n%s", filepath.Base(argv[0]), said[max(len(said)-1500, 0):])
		}
	})
	Eventually(tb, argv[0]+" starts", func() bool {
		if len(exited) > 0 {
			tb.Fatalf("%s exited: %s", argv[0], server.ProcessState)
		}
		return ready()
	})
}

// Eventually waits until something holds.
func Eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(100 * time.Second); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting until %s", what)
		}
	}
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func exists(path string) func() bool {
	return func() bool {
		_, err := os.Stat(path)
		return err == nil
	}
}
