package email

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/emersion/go-smtp"

	"github.com/gateway/gateway/channels/email/internal/parse"
	"github.com/gateway/gateway/internal/sandbox/fakemail"
)

// certificate is one for localhost, in memory and in files.
type certificate struct {
	server, client    *tls.Config
	certFile, keyFile string
}

func newCertificate(t *testing.T) certificate {
	made, dir := must(selfSigned("localhost")), t.TempDir()
	c := certificate{
		server: &tls.Config{Certificates: []tls.Certificate{made}}, client: &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "localhost"},
		certFile: filepath.Join(dir, "cert.pem"), keyFile: filepath.Join(dir, "key.pem"),
	}
	c.client.RootCAs.AddCert(must(x509.ParseCertificate(made.Certificate[0])))
	writeFile(t, c.certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: made.Certificate[0]}))
	writeFile(t, c.keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(made.PrivateKey))}))
	return c
}

func writeFile(t *testing.T, path string, content []byte) {
	t.Helper()
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
}

func onLocalhost(addr string) string { return strings.Replace(addr, "127.0.0.1", "localhost", 1) }

func TestListenerReplies(t *testing.T) {
	o := newOffice(t, fakemail.Options{}).listenOnly().start()
	from := func(address string) string { return "From: " + address + "\r\nTo: " + agent + "\r\n\r\n" }
	for _, c := range []struct {
		name, from, to, raw string
		code                int
		stored              bool
	}{
		{"a person", rohit, "AGENT@Example.com", from(rohit) + "a", 250, true},
		{"a long line", rohit, agent, from(rohit) + strings.Repeat("word ", 20000), 250, true},
		{"a large mail", rohit, agent, from(rohit) + strings.Repeat("a line of words\r\n", 40000), 250, true},
		{"relaying", rohit, priya, from(rohit) + "b", 550, false},
		{"a stranger", stranger, agent, from(stranger) + "c", 550, false},
		{"no sender", rohit, agent, "Subject: d\r\n\r\nd", 550, false},
		{"no return path", "", agent, from(rohit) + "e", 250, false},
		{"our own", agent, agent, from(agent) + "f", 250, false},
		{"too large", rohit, agent, from(rohit) + strings.Repeat(strings.Repeat("x", 1022)+"\r\n", parse.MaxSize>>10), 552, false},
	} {
		stored, ignored := len(o.host.Deliveries()), len(o.host.Ignored())
		equal(t, c.name+": code", smtpCode(o.raw(c.from, c.to, []byte(c.raw))), c.code)
		equal(t, c.name+": stored", len(o.host.Deliveries()) > stored, c.stored)
		equal(t, c.name+": left a reason", len(o.host.Ignored()) > ignored, !c.stored)
	}
	o.host.SetDown(true)
	equal(t, "code while the store is down", o.direct(note(rohit, "g")), 451)
}

func TestListenerCapsASenderButNotARedelivery(t *testing.T) {
	o := newOffice(t, fakemail.Options{}).listenOnly()
	o.cfg.RepliesPerHour = 1
	o.start()
	first := fakemail.Draft{From: rohit, ID: "first@example.com", Text: "1"}
	equal(t, "codes", fmt.Sprint(o.direct(first), o.direct(first), o.direct(note(rohit, "2")), o.direct(note(sam, "3"))), "250 250 451 250")
	equal(t, "texts", o.texts(), "1,3")
}

func TestListenerVerifiesSenders(t *testing.T) {
	o := newOffice(t, fakemail.Options{}).listenOnly()
	dns, sign := o.verifyByDNS()
	o.start()
	claimed := note(rohit, "claimed")
	claimed.Header = map[string]string{"Authentication-Results": "example.com; dmarc=pass header.from=example.com"}
	equal(t, "a mail that vouches for itself", o.direct(claimed), 550)

	signed := sign(must(o.provider.Compose(note(rohit, "signed"))))
	dns.SetFailing("test._domainkey.example.com", true)
	equal(t, "while DNS fails", smtpCode(o.raw(rohit, agent, signed)), 451)
	dns.SetFailing("test._domainkey.example.com", false)
	equal(t, "by DKIM", smtpCode(o.raw(rohit, agent, signed)), 250)

	dns.TXT("example.com", "v=spf1 ip4:127.0.0.1 -all")
	equal(t, "by SPF", o.direct(note(rohit, "listed")), 250)
	equal(t, "texts", o.texts(), "signed,listed")
}

func TestListenerOffersSTARTTLS(t *testing.T) {
	deliver := func(o *office, client *tls.Config) {
		t.Helper()
		c := must(smtp.DialStartTLS(listenerAddr(o.running), client))
		defer c.Close()
		equal(t, "code", smtpCode(c.SendMail(rohit, []string{agent}, bytes.NewReader(must(o.provider.Compose(note(rohit, "Hi")))))), 250)
	}
	deliver(newOffice(t, fakemail.Options{}).listenOnly().start(), &tls.Config{InsecureSkipVerify: true})

	o, first, renewed := newOffice(t, fakemail.Options{}).listenOnly(), newCertificate(t), newCertificate(t)
	o.cfg.TLSCert, o.cfg.TLSKey = first.certFile, first.keyFile
	deliver(o.start(), first.client)
	writeFile(t, first.certFile, must(os.ReadFile(renewed.certFile)))
	writeFile(t, first.keyFile, must(os.ReadFile(renewed.keyFile)))
	deliver(o, renewed.client)
}
