package render

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"text/template"

	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/reducer/texts"
)

// maxListed is how many people and groups the built-in text names. A template can list them all.
const maxListed = 50

// promptData is what a prompt template can use. It has no clock, which would defeat caches, and no addresses.
type promptData struct {
	Name   string
	People []promptPerson
	Groups []promptGroup
}

type promptPerson struct {
	Key, Name, Timezone string
	Groups              []string
}

type promptGroup struct {
	Name    string
	Members []string
}

// systemPrompt is the user's own prompt, and then the built-in guidance.
func systemPrompt(o Options, format string) (string, error) {
	source := strings.TrimPrefix(o.Agent.Prompt, "\ufeff")
	parsed, err := template.New("prompt").Funcs(template.FuncMap{"join": strings.Join}).Parse(source)
	if err != nil {
		return "", err
	}
	data := newPromptData(o.Name, o.People)
	var own strings.Builder
	if err := parsed.Execute(&own, data); err != nil {
		return "", err
	}
	set := texts.Set(o.Agent.Texts)
	parts := []string{strings.TrimSpace(own.String()), set.Get(texts.PromptGuidance), format}
	if len(data.People) > 0 && !strings.Contains(source, ".People") {
		parts = append(parts, set.Get(texts.PromptPeople, "people", data.contacts()))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n"), nil
}

func newPromptData(name string, people map[string]config.Person) promptData {
	data := promptData{Name: name}
	members := map[string][]string{}
	for _, key := range slices.Sorted(maps.Keys(people)) {
		person := people[key]
		data.People = append(data.People, promptPerson{key, cmp.Or(person.Name, key), cmp.Or(person.Timezone, "UTC"), person.Groups})
		for _, group := range person.Groups {
			members[group] = append(members[group], key)
		}
	}
	for _, group := range slices.Sorted(maps.Keys(members)) {
		data.Groups = append(data.Groups, promptGroup{group, members[group]})
	}
	return data
}

func (d promptData) contacts() string {
	var names []string
	for _, person := range d.People[:min(len(d.People), maxListed)] {
		if strings.EqualFold(person.Key, person.Name) {
			names = append(names, person.Key)
		} else {
			names = append(names, person.Key+" ("+person.Name+")")
		}
	}
	for _, group := range d.Groups[:min(len(d.Groups), maxListed)] {
		names = append(names, group.Name+" (group)")
	}
	if len(d.People) > maxListed || len(d.Groups) > maxListed {
		names = append(names, "…")
	}
	return strings.Join(names, ", ")
}
