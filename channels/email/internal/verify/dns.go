package verify

import (
	"context"
	"errors"
	"net"
	"strings"
)

// rooted looks names up as they are. A name without its final dot would also be tried in the host's
// search domains, where a wildcard could answer for it.
type rooted struct{ *net.Resolver }

func root(name string) string { return strings.TrimSuffix(name, ".") + "." }

func (r rooted) LookupTXT(ctx context.Context, name string) ([]string, error) {
	return r.Resolver.LookupTXT(ctx, root(name))
}

func (r rooted) LookupMX(ctx context.Context, name string) ([]*net.MX, error) {
	return r.Resolver.LookupMX(ctx, root(name))
}

func (r rooted) LookupIPAddr(ctx context.Context, name string) ([]net.IPAddr, error) {
	return r.Resolver.LookupIPAddr(ctx, root(name))
}

// lookupTXT fails only if it got no answer. A name that does not exist has no records.
func (v *Verifier) lookupTXT(ctx context.Context, name string) ([]string, error) {
	records, err := rooted{v.dns}.LookupTXT(ctx, name)
	if dnsErr, ok := errors.AsType[*net.DNSError](err); ok && dnsErr.IsNotFound {
		return nil, nil
	}
	return records, err
}
