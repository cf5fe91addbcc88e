package cloudbuild

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestCheck(t *testing.T) {
	for want, spoil := range map[string]func(*Config){
		"<nil>":               func(*Config) {},
		"never reaches":       func(c *Config) { c.Emulator = "" },
		"must be a loopback":  func(c *Config) { c.Emulator = "builds.invalid:443" },
		"needs --build-image": func(c *Config) { c.Image = "" },
		"--build-bucket gs:":  func(c *Config) { c.Bucket = "file:///srv" },
		"at most 24h":         func(c *Config) { c.Timeout = 24 * time.Hour },
		"at least 1s":         func(c *Config) { c.Grace = 0 },
		"--build-pool must":   func(c *Config) { c.Pools = []string{"private"} },
	} {
		c := Config{Image: "kiso", Bucket: "gs://b", Timeout: time.Hour, Grace: time.Minute, Emulator: "127.0.0.1:9"}
		spoil(&c)
		if got := fmt.Sprint(c.Check(true)); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestPool(t *testing.T) {
	const own, shared = "projects/shop/locations/west/workerPools/a", "projects/host/locations/west/workerPools/b"
	for _, c := range []struct {
		pools               []string
		region, asked, want string
	}{
		{nil, "west", "", `"" <nil>`},
		{nil, "west", own, own},
		{[]string{shared}, "west", "", shared},
		{[]string{shared}, "west", own, own},
		{[]string{shared}, "west", shared, shared},
		{[]string{shared}, "east", "", "no --build-pool in east"},
		{nil, "west", shared, "must be in the project shop"},
		{nil, "east", own, "location, east"},
		{nil, "west", own + "$_X", "must be projects/"},
	} {
		pool, err := Config{Pools: c.pools}.Pool("shop", c.region, c.asked)
		if got := fmt.Sprintf("%q %v", pool, err); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
