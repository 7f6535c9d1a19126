package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/store"
)

func (p *program) newBackupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the whole store to a file",
		Long: `Backup writes every thread, attachment and memory to FILE, or with - to standard
output. Either kind of store can restore it. It is not encrypted. An earlier
backup at FILE is replaced once the new one is complete.

Redis can be copied while gateways run. A file store needs its gateway stopped.`,
		Example: `  gateway backup gateway.jsonl
  gateway backup - | gzip > gateway.jsonl.gz`,
		Args: cobra.ExactArgs(1),
	}
	source := p.storeFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		_, threads, err := openExisting(source.loadStore)
		if err != nil {
			return err
		}
		defer threads.Close()
		if args[0] == "-" {
			return threads.Backup(cmd.Context(), cmd.OutOrStdout())
		}
		if err := backUpTo(cmd.Context(), threads, args[0]); err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s.\n", args[0])
		return nil
	}
	return cmd
}

// backUpTo leaves at path either a whole backup or what was there before.
func backUpTo(ctx context.Context, threads *store.Store, path string) error {
	if err := checkReplaceable(path); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-")
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(threads.Backup(ctx, draft), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

// checkReplaceable keeps a slip from replacing the store or the configuration.
func checkReplaceable(path string) error {
	const backupStart = `{"gateway_backup":`
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return misuse{fmt.Errorf("%s is not a file; name one, or write - for standard output", path)}
	}
	old, err := os.Open(path)
	if err != nil {
		return err
	}
	defer old.Close()
	start, err := io.ReadAll(io.LimitReader(old, int64(len(backupStart))))
	if len(start) > 0 && string(start) != backupStart {
		return misuse{fmt.Errorf("%s exists and is not a backup; choose another name", path)}
	}
	return err
}

func (p *program) newRestoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Read a backup into the store",
		Long: `Restore reads a backup from FILE, or with - from standard input. Pending approvals,
questions and reminders carry on when a gateway next runs on the store.

It checks the whole backup first, and overwrites nothing. If some threads exist
already, it restores the rest and exits with 1.`,
		Example: `  gateway restore gateway.jsonl
  gateway backup - | gateway restore - --store redis://127.0.0.1:6379/0`,
		Args: cobra.ExactArgs(1),
	}
	source := p.storeFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := source.loadStore()
		if err != nil {
			return err
		}
		backup := cmd.InOrStdin()
		if args[0] != "-" {
			file, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer file.Close()
			backup = file
		}
		threads, err := openStore(cfg.Store)
		if err != nil {
			return err
		}
		defer threads.Close()
		if err := threads.Restore(cmd.Context(), backup); err != nil {
			return err
		}
		fmt.Fprintln(cmd.OutOrStdout(), "Restored.")
		return nil
	}
	return cmd
}
