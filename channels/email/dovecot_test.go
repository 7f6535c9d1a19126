//go:build unix

package email

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/sandbox/fakemail"
	"github.com/gateway/gateway/internal/testkit"
)

// dovecotConfig is in the language of Dovecot 2.3, and needs no privileges.
const dovecotConfig = `
base_dir = %[1]s/run
state_dir = %[1]s/state
log_path = %[1]s/log
protocols = imap
listen = 127.0.0.1
ssl = required
ssl_cert = <%[2]s
ssl_key = <%[3]s
default_login_user = %[4]s
default_internal_user = %[4]s
default_internal_group = %[5]s
first_valid_uid = 1
mail_location = maildir:%[1]s/home/mail
passdb {
  driver = static
  args = password=sesame
}
userdb {
  driver = static
  args = uid=%[4]s gid=%[5]s home=%[1]s/home
}
service anvil {
  chroot =
}
service imap-login {
  chroot =
  inet_listener imap {
    port = %[6]s
  }
  inet_listener imaps {
    port = 0
  }
}
`

// dovecot is a real IMAP server on loopback.
type dovecot struct {
	*testing.T
	program, dir, addr string
	cert               certificate
	process            *exec.Cmd
}

func newDovecot(t *testing.T) *dovecot {
	d := &dovecot{T: t, program: testkit.Program(t, "dovecot", "/usr/sbin/dovecot"), cert: newCertificate(t)}
	// Not t.TempDir: socket paths must be short, and another user may have to reach them.
	d.dir = must(os.MkdirTemp("/tmp", "dovecot"))
	t.Cleanup(func() {
		d.stop()
		if log, _ := os.ReadFile(filepath.Join(d.dir, "log")); t.Failed() {
			t.Logf("Dovecot's log:\n%s", log)
		}
		_ = os.RemoveAll(d.dir)
	})
	owner := must(user.Current())
	if owner.Uid == "0" { // Dovecot refuses to read mail as root
		owner = must(user.Lookup("nobody"))
	}
	home := filepath.Join(d.dir, "home")
	d.check(os.Chmod(d.dir, 0o755))
	d.check(os.Mkdir(home, 0o700))
	d.check(os.Chown(home, must(strconv.Atoi(owner.Uid)), must(strconv.Atoi(owner.Gid))))

	free := must(net.Listen("tcp", "127.0.0.1:0"))
	d.addr = free.Addr().String()
	d.check(free.Close())
	_, port, _ := net.SplitHostPort(d.addr)
	writeFile(t, filepath.Join(d.dir, "dovecot.conf"), fmt.Appendf(nil, dovecotConfig,
		d.dir, d.cert.certFile, d.cert.keyFile, owner.Username, must(user.LookupGroupId(owner.Gid)).Name, port))
	return d
}

func (d *dovecot) check(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *dovecot) start() {
	d.process = exec.Command(d.program, "-F", "-c", filepath.Join(d.dir, "dovecot.conf"))
	d.process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	d.process.Stderr = must(os.OpenFile(filepath.Join(d.dir, "log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644))
	d.check(d.process.Start())
	testkit.Eventually(d, "Dovecot to start", func() bool {
		conn, err := net.Dial("tcp", d.addr)
		return err == nil && conn.Close() == nil
	})
}

// stop ends the server and its children, which would otherwise go on serving their clients.
func (d *dovecot) stop() {
	if d.process == nil || d.process.Process == nil {
		return
	}
	_ = syscall.Kill(-d.process.Process.Pid, syscall.SIGTERM)
	_ = d.process.Wait()
	_ = syscall.Kill(-d.process.Process.Pid, syscall.SIGKILL)
	d.process = nil
}

func (d *dovecot) session(use func(*imapclient.Client)) {
	client := must(imapclient.DialStartTLS(d.addr, &imapclient.Options{TLSConfig: d.cert.client}))
	defer client.Close()
	d.check(client.Login("agent", "sesame").Wait())
	use(client)
}

func (d *dovecot) deliver(raw []byte) {
	raw = append([]byte("Authentication-Results: mx.example.com; dmarc=pass header.from=example.com\r\n"), raw...)
	d.session(func(client *imapclient.Client) {
		command := client.Append("INBOX", int64(len(raw)), nil)
		must(command.Write(raw))
		d.check(command.Close())
		must(command.Wait())
	})
}

func TestDovecotRoundTrip(t *testing.T) {
	d, o := newDovecot(t), newOffice(t, fakemail.Options{})
	o.cfg.IMAP = &config.IMAP{
		Addr: onLocalhost(d.addr), TLS: "starttls", CAFile: d.cert.certFile, Username: "agent", Password: "sesame",
		Mailbox: "INBOX", AuthservID: "mx.example.com", Poll: config.Duration(time.Hour), // so that only IDLE can bring mail
	}
	write := func(draft fakemail.Draft) { d.deliver(must(o.provider.Compose(draft))) }
	d.start()
	write(note(rohit, "old"))
	equal(t, "problems", problems(t, o.cfg), "")

	o.start()
	write(note(rohit, "one"))
	first := o.host.WaitDeliveries(1)[0]
	answer := o.answer(first, "Hello")

	d.stop()
	_ = o.host.WaitHealth("imap", false)
	d.start()
	write(answer.Reply(rohit, "two"))
	equal(t, "thread after Dovecot's restart", o.host.WaitDeliveries(2)[1].Thread, first.Thread)

	// With both down, the mailbox gets another UIDVALIDITY.
	o.running.Stop()
	write(note(rohit, "three"))
	d.stop()
	for _, index := range must(filepath.Glob(filepath.Join(d.dir, "home/mail/dovecot.*"))) {
		d.check(os.Remove(index))
	}
	d.check(os.Truncate(filepath.Join(d.dir, "home/mail/dovecot-uidlist"), 0))
	d.start()
	o.start()
	contains(t, "log", o.host.Log(), "renumbered")
	equal(t, "texts", o.texts(), "one,two,three")

	d.session(func(client *imapclient.Client) {
		status := must(client.Status("INBOX", &imap.StatusOptions{NumUnseen: true}).Wait())
		equal(t, "unread mails", *status.NumUnseen, 4)
	})
}
