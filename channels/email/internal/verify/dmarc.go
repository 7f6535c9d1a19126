package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
)

// policy is the part of a DMARC record that bears on who sent a mail.
type policy struct{ strictDKIM, strictSPF bool }

// domains allows the underscores that some bounce domains have.
var domains = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.VerifyDNSLength(true))

// policy finds the record of the domain, or else of its organisation. With an error, it gives the strictest policy.
func (v *Verifier) policy(ctx context.Context, domain string) (policy, error) {
	for _, name := range slices.Compact([]string{domain, organisation(domain)}) {
		records, err := v.lookupTXT(ctx, "_dmarc."+name)
		if err != nil {
			return policy{strictDKIM: true, strictSPF: true}, fmt.Errorf("looking up DMARC: %w", err)
		}
		if p, ok := readPolicy(records); ok {
			return p, nil
		}
	}
	return policy{}, nil
}

// readPolicy honours a request for strict alignment even in a record with other faults.
func readPolicy(records []string) (p policy, found bool) {
	for _, record := range records {
		tags := strings.Split(strings.ToLower(strings.Join(strings.Fields(record), "")), ";")
		if tags[0] == "v=dmarc1" {
			found = true
			p.strictDKIM = p.strictDKIM || slices.Contains(tags, "adkim=s")
			p.strictSPF = p.strictSPF || slices.Contains(tags, "aspf=s")
		}
	}
	return p, found
}

func aligned(proven, claimed string, strict bool) bool {
	return proven != "" && (proven == claimed || !strict && organisation(proven) == organisation(claimed))
}

func organisation(domain string) string {
	if registered, err := publicsuffix.EffectiveTLDPlusOne(domain); err == nil {
		return registered
	}
	return domain
}

// domainOf gives the domain of an address, or a bare domain, as DNS spells it. It gives "" for one that is not valid.
func domainOf(address string) string {
	domain, err := domains.ToASCII(strings.TrimSuffix(address[strings.LastIndexByte(address, '@')+1:], "."))
	if err != nil || strings.Trim(domain, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "" {
		return ""
	}
	return domain
}
