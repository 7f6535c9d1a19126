package eval

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gateway/gateway/cli/internal/evidence"
	"github.com/gateway/gateway/config"
)

const examples = "../../../examples"

func exampleOnStandIn(t *testing.T, dir string) *config.Config {
	t.Helper()
	file := config.File{Path: filepath.Join(dir, "gateway.yaml")}
	cfg, err := file.LoadFor(config.Needs{})
	if err != nil {
		t.Fatal(err)
	}
	stop, err := evidence.UseStandIn(cfg, file.Beside("demo.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return cfg
}

func TestEveryExamplePassesItsCases(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(examples, "*", "gateway.yaml"))
	if len(files) == 0 {
		t.Fatal("there are no examples")
	}
	for _, file := range files {
		dir := filepath.Dir(file)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			if report, text := play(t, runnerOf(t, exampleOnStandIn(t, dir), dir), Options{Parallel: 4}); !report.OK {
				t.Error(text)
			}
		})
	}
}

func TestRevenueIsWorkedOutAndNotRecited(t *testing.T) {
	t.Parallel()
	dir, _ := filepath.Abs(filepath.Join(examples, "revenue"))
	standard, err := os.ReadFile(filepath.Join(dir, "evals", "revenue.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	cfg := exampleOnStandIn(t, dir)
	for name, test := range map[string]struct {
		edits []string
		want  string
	}{
		"as it is":      {nil, "The total is $9,602,895.73, and the average is $2,400,723.93 a quarter."},
		"other figures": {[]string{"$2.5M", "$1M", "€2.1M", "€0.92M", "£1.8M", "£1.58M", "¥380M", "¥1196M"}, "The total is $12,000,000.00, and the average is $3,000,000.00 a quarter."},
		"other results": {[]string{"convert_currency: {script: ../demo.yaml}", "convert_currency: {result: {amount: 100}}"}, "The total is $2,500,300.00, and the average is $625,075.00 a quarter."},
	} {
		text := strings.ReplaceAll(strings.NewReplacer(test.edits...).Replace(string(standard)), "../demo.yaml", "'"+filepath.Join(dir, "demo.yaml")+"'")
		report, _ := play(t, runnerOf(t, cfg, writeCase(t, text)), Options{})
		trial := report.Outcomes[0].Trials[0]
		if trial.Reply != test.want || len(trial.Steps) != 3 || len(trial.Steps[0].Calls) != 3 || trial.Actions != 4 || report.OK != (test.edits == nil) {
			t.Errorf("%s: got %+v, want %q after 3 steps and 4 calls", name, trial, test.want)
		}
	}
}
