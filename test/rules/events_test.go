package rules

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// readers are the places that may tell one type of event from another. Everything else reads the view.
var readers = whole(`thread/.*|internal/(reducer|view)/.*|agent/internal/render/.*|cli/internal/eval/record\.go`)

// eventTypes maps the Go name of each type of event to its name in JSON.
func eventTypes(t *testing.T) map[string]string {
	source, err := fs.ReadFile(repository, "thread/types.go")
	if err != nil {
		t.Fatal(err)
	}
	types := map[string]string{}
	for _, match := range regexp.MustCompile(`func \(\*(\w+)\) Type\(\) string +\{ return "(\w+)" \}`).FindAllStringSubmatch(string(source), -1) {
		types[match[1]] = match[2]
	}
	if len(types) < 30 {
		t.Fatalf("found only %d types of event", len(types))
	}
	return types
}

// Others may make events, and hold one of a known type, but not ask which type an event has.
func TestOnlyTheReadersAskForAnEventsType(t *testing.T) {
	types := eventTypes(t)
	eachFile(t, ".go", func(name, text string) {
		if readers.MatchString(name) || isTestCode(name) {
			return
		}
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, name, text, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if slices.ContainsFunc(askedFor(node), func(e ast.Expr) bool { return isEvent(e, types) }) {
				t.Errorf("%s asks for an event's type; read the view instead", files.Position(node.Pos()))
			}
		}
	})
}

func isTestCode(name string) bool {
	return strings.HasSuffix(name, "_test.go") || strings.HasPrefix(name, "internal/testkit/")
}

// askedFor returns the types that a node tests for: in an assertion, a case, or a generic function's brackets.
func askedFor(node ast.Node) []ast.Expr {
	switch node := node.(type) {
	case *ast.TypeAssertExpr:
		return []ast.Expr{node.Type}
	case *ast.CaseClause:
		return node.List
	case *ast.IndexExpr:
		return []ast.Expr{node.Index}
	}
	return nil
}

func isEvent(e ast.Expr, types map[string]string) bool {
	pointer, ok := e.(*ast.StarExpr)
	if !ok {
		return false
	}
	name, ok := pointer.X.(*ast.SelectorExpr)
	if !ok {
		return false
	}
	from, ok := name.X.(*ast.Ident)
	return ok && from.Name == "thread" && types[name.Sel.Name] != ""
}

// Names of one word, such as "error", have too many other uses to look for.
func TestNoPageNamesAnEventsType(t *testing.T) {
	types := eventTypes(t)
	eachFile(t, ".js", func(name, text string) {
		for _, event := range types {
			// run_ended is also a kind of trouble, which the API documents.
			if strings.Contains(event, "_") && event != "run_ended" && strings.Contains(text, event) {
				t.Errorf("%s names the event %s; draw the timeline instead", name, event)
			}
		}
	})
}
