package store

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// redisURL is a parsed store.url. Parsing errors quote no part of it: a stray character in a password can put
// the rest of that password anywhere.
type redisURL struct {
	topology string // "", "cluster" or "sentinel"
	options  redis.UniversalOptions
	timeout  time.Duration
}

const encodeHint = "percent-encode any / ? # % in the password"

func parseRedisURL(text string) (*redisURL, error) {
	scheme, rest, _ := strings.Cut(text, "://")
	scheme, topology, _ := strings.Cut(strings.ToLower(scheme), "+")
	if scheme != "redis" && scheme != "rediss" || topology != "" && topology != "cluster" && topology != "sentinel" {
		return nil, errors.New("it must start with file:, redis://, redis+cluster:// or redis+sentinel:// (rediss for TLS)")
	}
	// net/url takes one host only, so the list is cut out first.
	end := strings.IndexAny(rest+"/", "/?#")
	start := strings.LastIndex(rest[:end], "@") + 1
	parsed, err := url.Parse("redis://" + rest[:start] + "host" + rest[end:])
	if err != nil || parsed.Fragment != "" || strings.Contains(parsed.Path, "@") {
		return nil, errors.New("it is malformed; " + encodeHint)
	}
	query, err := url.ParseQuery(parsed.RawQuery)
	if err != nil {
		return nil, errors.New("its options are malformed; " + encodeHint)
	}
	u := &redisURL{topology: topology, timeout: 2 * time.Second}
	u.options.Username = parsed.User.Username()
	u.options.Password, _ = parsed.User.Password()
	if scheme == "rediss" {
		u.options.TLSConfig = &tls.Config{MinVersion: tls.VersionTLS12}
	}
	if err := cmp.Or(u.setHosts(rest[start:end]), u.setPath(parsed.Path), u.setOptions(query)); err != nil {
		return nil, err
	}
	return u, nil
}

func (u *redisURL) setHosts(list string) error {
	defaultPort := "6379"
	if u.topology == "sentinel" {
		defaultPort = "26379"
	}
	for addr := range strings.SplitSeq(list, ",") {
		parsed, err := url.Parse("redis://" + strings.TrimSpace(addr))
		if err != nil || parsed.Hostname() == "" {
			return errors.New("it needs a host, or host:port; " + encodeHint)
		}
		u.options.Addrs = append(u.options.Addrs, net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), defaultPort)))
	}
	if u.topology == "" && len(u.options.Addrs) > 1 {
		return errors.New("several hosts need redis+cluster:// or redis+sentinel://")
	}
	return nil
}

func (u *redisURL) setPath(path string) error {
	database := strings.Trim(path, "/")
	if u.topology == "sentinel" {
		if u.options.MasterName, database, _ = strings.Cut(database, "/"); u.options.MasterName == "" {
			return errors.New("it needs the master's name, as in redis+sentinel://host:26379/mymaster")
		}
	}
	var err error
	if u.options.DB, err = strconv.Atoi(cmp.Or(database, "0")); err != nil || u.options.DB < 0 {
		return errors.New("its database must be a number, as in /0")
	}
	if u.topology == "cluster" && u.options.DB != 0 {
		return errors.New("a cluster has only database 0")
	}
	return nil
}

func (u *redisURL) setOptions(query url.Values) error {
	take := func(name string) string {
		defer query.Del(name)
		return query.Get(name)
	}
	var err error
	if text := take("timeout"); text != "" {
		if u.timeout, err = time.ParseDuration(text); err != nil || u.timeout < 10*time.Millisecond {
			return errors.New("its timeout must be a duration such as 2s")
		}
	}
	if u.options.PoolSize, err = strconv.Atoi(cmp.Or(take("pool_size"), "32")); err != nil || u.options.PoolSize < 1 || u.options.PoolSize > 10000 {
		return errors.New("its pool_size must be a number from 1 to 10000")
	}
	u.options.SentinelUsername, u.options.SentinelPassword = take("sentinel_username"), take("sentinel_password")
	ca, cert, key := take("ca_file"), take("cert_file"), take("key_file")
	if len(query) > 0 {
		return errors.New("it has an option other than timeout, pool_size, ca_file, cert_file, key_file, sentinel_username and sentinel_password")
	}
	return u.setCertificates(ca, cert, key)
}

func (u *redisURL) setCertificates(ca, cert, key string) error {
	config := u.options.TLSConfig
	if config == nil && ca+cert+key != "" {
		return errors.New("ca_file, cert_file and key_file need rediss")
	}
	if ca != "" {
		pem, err := os.ReadFile(ca)
		if err != nil {
			return fmt.Errorf("ca_file: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return errors.New("ca_file holds no PEM certificate")
		}
	}
	if cert+key != "" {
		pair, err := tls.LoadX509KeyPair(cert, key)
		if err != nil {
			return fmt.Errorf("cert_file and key_file: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return nil
}

// client returns a client that fails fast, since a webhook's sender waits only a few seconds and then tries again.
func (u *redisURL) client() redis.UniversalClient {
	o := u.options
	o.Protocol, o.DisableIdentity = 2, true // RESP3 would check for pushed messages around every command
	o.ContextTimeoutEnabled = true
	o.DialTimeout, o.ReadTimeout, o.WriteTimeout, o.PoolTimeout = u.timeout/2, u.timeout, u.timeout, u.timeout
	o.DialerRetries, o.MaxRetries, o.MaxRetryBackoff = 1, 2, 50*time.Millisecond
	o.PipelinePoolSize = -1
	switch u.topology {
	case "cluster":
		o.MaxRetries = -1 // the cluster client retries by itself
		cluster := o.Cluster()
		cluster.ClusterStateReloadInterval = 5 * time.Second
		return redis.NewClusterClient(cluster)
	case "sentinel":
		return redis.NewFailoverClient(o.Failover())
	}
	return redis.NewClient(o.Simple())
}
