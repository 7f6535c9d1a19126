package rules

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	link        = regexp.MustCompile(`\]\(([^):\s]+)\)`) // with no colon, so it is relative
	namedPage   = regexp.MustCompile(`\b(docs/[\w-]+\.md)(?:#([\w-]+))?`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestLinksResolve(t *testing.T) {
	pages := map[string]string{}
	eachFile(t, ".md", func(name, text string) { pages[name] = prose(text) })
	for name, text := range pages {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			target := name
			if file != "" {
				target = path.Join(path.Dir(name), file)
			}
			if _, err := fs.Stat(repository, target); err != nil {
				t.Errorf("%s links to %s, which doesn't exist", name, match[1])
			} else if anchor != "" && !slices.Contains(anchors(pages[target]), anchor) {
				t.Errorf("%s links to %s, which is no heading", name, match[1])
			}
		}
	}
}

// Error messages, comments and templates send people to the manual.
func TestNamedPagesExist(t *testing.T) {
	pages := map[string]string{}
	eachFile(t, ".md", func(name, text string) { pages[name] = prose(text) })
	for _, extension := range []string{".go", ".js", ".html", ".lua", ".sh", ".yaml", ".yml", ".json", ".tmpl", ".example", ".service"} {
		eachFile(t, extension, func(name, text string) {
			if strings.Contains(name, "/testdata/") { // it may hold files of earlier releases
				return
			}
			for _, match := range namedPage.FindAllStringSubmatch(text, -1) {
				page, exists := pages[match[1]]
				if !exists {
					t.Errorf("%s names %s, which doesn't exist", name, match[0])
				} else if anchor := match[2]; anchor != "" && !slices.Contains(anchors(page), anchor) {
					t.Errorf("%s names %s, which is no heading", name, match[0])
				}
			}
		})
	}
}

// anchors names headings as GitHub does.
func anchors(page string) (names []string) {
	for line := range strings.Lines(page) {
		if marks, title, _ := strings.Cut(strings.TrimSpace(line), " "); marks != "" && strings.Trim(marks, "#") == "" {
			names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title), ""), " ", "-"))
		}
	}
	return names
}

// prose leaves out fenced code.
func prose(page string) string {
	var kept strings.Builder
	fenced := false
	for line := range strings.Lines(page) {
		if fenced = fenced != strings.HasPrefix(strings.TrimSpace(line), "```"); !fenced {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
