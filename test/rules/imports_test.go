package rules

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

var repository = os.DirFS("../..")

const module = `"github.com/gateway/gateway`

// leaves are the small packages that anyone may import. The root package is ".".
const leaves = `internal/(diagnosis|display|people|remote|schedule|secrets)`

// layers says what the code of each package may import of ours. The first row that fits counts.
var layers = []struct{ packages, may *regexp.Regexp }{
	{whole(`internal/(sandbox|testkit)(/.*)?`), whole(`.*`)},
	{whole(`thread|config|` + leaves), whole(`thread|config|` + leaves)},
	{whole(`internal/(reducer|view)(/.*)?`), whole(`thread|config|channels|internal/reducer(/.*)?|` + leaves)},
	{whole(`store`), whole(`thread|` + leaves)},
	{whole(`channels(/.*)?`), whole(`thread|config|channels|channels/(.*/)?internal/.*|` + leaves)},
	{whole(`agent(/.*)?`), whole(`thread|config|store|channels|agent/internal/.*|internal/(reducer|view)(/.*)?|` + leaves)},
	{whole(`\.|internal/server(/.*)?`), whole(`thread|config|store|agent|channels(/\w+)?|internal/(view|server)(/.*)?|` + leaves)},
	{whole(`cli(/.*)?|gatewaytest`), whole(`.*`)},
	{whole(`cmd/gateway`), whole(`cli`)},
}

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)$`) }

func TestImportsKeepToTheLayers(t *testing.T) {
	eachFile(t, ".go", func(name, text string) {
		if strings.HasSuffix(name, "_test.go") {
			return
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ImportsOnly)
		if err != nil {
			t.Fatal(err)
		}
		for _, spec := range file.Imports {
			if rest, ours := strings.CutPrefix(spec.Path.Value, module); ours {
				if imported := path.Clean(strings.Trim(rest, `/"`)); !mayImport(path.Dir(name), imported) {
					t.Errorf("%s may not import %s", name, imported)
				}
			}
		}
	})
}

func mayImport(importer, imported string) bool {
	for _, layer := range layers {
		if layer.packages.MatchString(importer) {
			return layer.may.MatchString(imported)
		}
	}
	return false
}

// eachFile visits the files with an extension, outside hidden directories and releases. There must be some.
func eachFile(t *testing.T, extension string, visit func(name, text string)) {
	t.Helper()
	found := false
	err := fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (name == "dist" || name != "." && strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case path.Ext(name) != extension:
			return nil
		}
		text, err := fs.ReadFile(repository, name)
		found = true
		visit(name, string(text))
		return err
	})
	if err != nil || !found {
		t.Fatalf("looking for *%s: found %t, %v", extension, found, err)
	}
}
