package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/gateway/gateway/internal/diagnosis"
)

func (r *redisBackend) diagnose(ctx context.Context) []diagnosis.Finding {
	connection := diagnosis.Finding{Check: "Redis connection"}
	err := r.ping(ctx)
	var masters []redis.UniversalClient
	if err == nil {
		masters, err = r.masters(ctx)
	}
	if err != nil {
		connection.Problem = err.Error()
		connection.Fix = "Check that Redis is running, and the host, port, user, password and scheme (rediss for TLS) in store.url."
		return []diagnosis.Finding{connection}
	}
	findings := []diagnosis.Finding{connection, r.checkWrites(ctx)}
	checks := []func(redisSettings) diagnosis.Finding{checkPersistence, checkEviction, r.checkTopology}
	if r.WaitReplicas > 0 {
		checks = append(checks, r.checkReplicas)
	}
	worst := make([]diagnosis.Finding, len(checks))
	for _, master := range masters {
		settings := r.settings(ctx, master)
		for i, check := range checks {
			if finding := check(settings); worst[i].Problem == "" || finding.Problem != "" && !finding.Warning {
				worst[i] = finding
			}
		}
	}
	return append(findings, worst...)
}

func (r *redisBackend) checkWrites(ctx context.Context) diagnosis.Finding {
	finding := diagnosis.Finding{Check: "Redis writes"}
	probe := value{space: valueSpace, key: "doctor:" + rand.Text(), data: []byte{}, ttl: time.Second}
	if _, _, err := r.swap(ctx, probe, nil); err != nil {
		finding.Problem = err.Error()
		finding.Fix = "Point store.url at a master with free memory, as a user who may run scripts on keys under store.prefix. See docs/operations.md#the-store."
	}
	return finding
}

// redisSettings holds the fields of INFO and, where it is allowed, CONFIG GET.
type redisSettings map[string]string

// settings leaves out what a server refuses to tell, as hosted ones often do.
func (r *redisBackend) settings(ctx context.Context, node redis.UniversalClient) redisSettings {
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	settings := redisSettings{}
	for line := range strings.Lines(node.Info(ctx).Val()) {
		name, text, _ := strings.Cut(strings.TrimSpace(line), ":")
		settings[name] = text
	}
	settings["appendfsync"] = node.ConfigGet(ctx, "appendfsync").Val()["appendfsync"]
	return settings
}

func checkPersistence(s redisSettings) diagnosis.Finding {
	finding := diagnosis.Finding{Check: "Redis persistence", Fix: "Set appendonly yes and appendfsync always.", Warning: s["aof_enabled"] != "0"}
	switch {
	case s["aof_enabled"] == "0":
		finding.Problem = "appendonly is off, so a restart of Redis loses acknowledged messages"
	case s["aof_enabled"] == "" || s["appendfsync"] == "":
		finding.Problem = "the server doesn't tell its appendonly and appendfsync settings"
	case s["appendfsync"] != "always":
		finding.Problem = "appendfsync is " + s["appendfsync"] + ", so a power cut loses the latest messages"
	default:
		return diagnosis.Finding{Check: finding.Check}
	}
	return finding
}

func checkEviction(s redisSettings) diagnosis.Finding {
	finding := diagnosis.Finding{Check: "Redis eviction", Fix: "Set maxmemory-policy noeviction.", Warning: true}
	switch policy := s["maxmemory_policy"]; {
	case policy == "noeviction":
		return diagnosis.Finding{Check: finding.Check}
	case policy == "":
		finding.Problem = "the server doesn't tell its maxmemory-policy"
	case strings.HasPrefix(policy, "volatile"):
		finding.Problem = "maxmemory-policy is " + policy + ", so a full Redis drops budgets and rate limits"
	default:
		finding.Problem = "maxmemory-policy is " + policy + ", so a full Redis drops whole threads"
		finding.Warning = false
	}
	return finding
}

func (r *redisBackend) checkTopology(s redisSettings) diagnosis.Finding {
	finding := diagnosis.Finding{Check: "Redis server"}
	var major, minor int
	_, err := fmt.Sscanf(s["redis_version"], "%d.%d", &major, &minor)
	switch mode := cmp.Or(s["redis_mode"], s["server_mode"]); {
	case mode == "sentinel", mode == "cluster" && r.cluster == nil:
		finding.Problem = "the server runs in " + mode + " mode"
		finding.Fix = "Start store.url with redis+" + mode + "://."
	case err == nil && (major < 6 || major == 6 && minor < 2):
		finding.Problem = "Redis " + s["redis_version"] + " is too old"
		finding.Fix = "Use Redis 6.2 or later, or Valkey."
	}
	return finding
}

func (r *redisBackend) checkReplicas(s redisSettings) diagnosis.Finding {
	finding := diagnosis.Finding{Check: "Redis replicas"}
	if n, err := strconv.Atoi(s["connected_slaves"]); err == nil && n < r.WaitReplicas {
		finding.Problem = fmt.Sprintf("a master has %d replicas but store.wait_replicas is %d, so its writes fail", n, r.WaitReplicas)
		finding.Fix = "Add replicas, or lower store.wait_replicas."
	}
	return finding
}
