package eval

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
)

// Load reads the cases in files, and in the YAML files below directories. A file may hold several, with --- between them.
// The error lists every problem, each with its file and line.
func Load(paths ...string) (cases []*Case, err error) {
	var problems []error
	for _, root := range paths {
		if info, err := os.Stat(root); err == nil && info.IsDir() {
			root = filepath.Clean(root) + string(filepath.Separator) // so that a link to a directory is followed
		}
		problems = append(problems, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case errors.Is(err, fs.ErrNotExist):
				return fmt.Errorf("%s: no such file or directory", path)
			case err != nil:
				return err
			case path != root && entry.IsDir() && entry.Name()[0] == '.':
				return fs.SkipDir
			case entry.IsDir(), path != root && !isCaseFile(entry.Name()):
				return nil
			}
			found, err := loadFile(path)
			cases, problems = append(cases, found...), append(problems, err)
			return nil
		}))
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("%s holds no cases; `gateway eval record THREAD` writes one", strings.Join(paths, ", "))
	}
	return cases, nil
}

func isCaseFile(name string) bool {
	extension := filepath.Ext(name)
	return slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(extension)) && name[0] != '.' &&
		!slices.Contains([]string{"gateway", "demo", "docker-compose"}, strings.TrimSuffix(name, extension))
}

func loadFile(path string) (cases []*Case, err error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	file, err := parser.ParseBytes([]byte(text), 0)
	if err != nil {
		return nil, locate(path, err)
	}
	var problems []error
	for _, document := range file.Docs {
		if document.Body == nil || document.Body.Type() == ast.DirectiveType {
			continue
		}
		c := &Case{File: path, lines: map[string]int{"": document.Body.GetToken().Position.Line}}
		c.index("", document.Body)
		if err := yaml.NodeToValue(document.Body, c, yaml.Strict()); err != nil {
			problems = append(problems, locate(path, err))
			continue
		}
		if c.Via = strings.ToLower(c.Via); c.Name == "" {
			if c.Name = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)); len(cases) > 0 {
				c.Name = fmt.Sprintf("%s-%d", c.Name, len(cases)+1)
			}
		}
		cases, problems = append(cases, c), append(problems, c.prepare())
	}
	return cases, errors.Join(problems...)
}

// locate gives an error of the YAML library the form that editors know.
func locate(path string, err error) error {
	if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
		return fmt.Errorf("%s:%d: %s", path, located.GetToken().Position.Line, located.GetMessage())
	}
	return fmt.Errorf("%s: %w", path, err)
}

var textKey = regexp.MustCompile(`^(turns\[\d+\]\.)?(name|from|in|subject|say|answer|comment)$`)

// index notes the line of each key. It also keeps what people write as it is spelled: read as numbers, +14155550100
// would lose its plus and 1.10 its zero.
func (c *Case) index(key string, node ast.Node) {
	switch node := node.(type) {
	case *ast.AnchorNode:
		c.index(key, node.Value)
	case *ast.SequenceNode:
		for i, item := range node.Values {
			c.lines[itemKey(key, i)] = item.GetToken().Position.Line
			c.index(itemKey(key, i), item)
		}
	case *ast.MappingNode:
		for _, pair := range node.Values {
			inner := strings.TrimPrefix(key+"."+pair.Key.GetToken().Value, ".")
			c.lines[inner] = pair.Key.GetToken().Position.Line
			if textKey.MatchString(inner) && slices.Contains([]ast.NodeType{ast.IntegerType, ast.FloatType, ast.BoolType}, pair.Value.Type()) {
				pair.Value = ast.String(pair.Value.GetToken())
			}
			c.index(inner, pair.Value)
		}
	}
}

func itemKey(list string, i int) string { return fmt.Sprintf("%s[%d]", list, i) }

// problems gathers what is wrong with a case.
type problems struct {
	c   *Case
	all []error
}

// add cites the line of a key, or of the nearest one above it that the file has.
func (p *problems) add(key, format string, args ...any) {
	for key != "" && p.c.lines[key] == 0 {
		key = key[:max(0, strings.LastIndexAny(key, ".["))]
	}
	p.all = append(p.all, fmt.Errorf("%s:%d: %s", p.c.File, p.c.lines[key], fmt.Sprintf(format, args...)))
}

func (p *problems) err() error { return errors.Join(p.all...) }
