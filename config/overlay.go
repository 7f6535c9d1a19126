package config

import "slices"

// restated are the sections that an overlay copies from the file, changing only URLs and secrets.
var restated = []string{"tools", "triggers", "mcp", "models"}

// overlaid returns the file's tree with the overlay's sections in place, by the rules of LoadWith.
func overlaid(file, overlay *node) *node {
	overlay.forgetLines()
	result := file
	for _, section := range overlay.entries {
		value := section.value
		if own, ok := file.find(section.key); ok && slices.Contains(restated, section.key) {
			section.line = own.line
			value.borrowLines(own.value)
		}
		switch section.key {
		case "channels":
			value = overlaidChannels(file, value)
		case "models":
			value = overlaidModels(file, value)
		case "people":
			if len(file.get("people").entries) > 0 {
				continue
			}
		}
		section.value = value
		result = result.with(section)
	}
	return result
}

func overlaidChannels(file, channels *node) *node {
	own := file.get("channels")
	if custom, ok := own.find("custom"); ok {
		channels = channels.with(custom)
	}
	for _, channel := range channels.entries {
		if channel.key == "custom" {
			continue
		}
		// Whatever agent the overlay names, the file may not have it.
		channel.value = channel.value.with(entry{key: "agent", value: mainAgent(file)})
		for _, key := range []string{"agent", "routes", "allow"} {
			if kept, ok := own.get(channel.key).find(key); ok {
				channel.value = channel.value.with(kept)
			}
		}
		channels = channels.with(channel)
	}
	return channels
}

// mainAgent is the one to answer on a channel that the file lacks.
func mainAgent(file *node) *node {
	for _, channel := range file.get("channels").entries {
		if agent, ok := channel.value.find("agent"); ok {
			return agent.value
		}
	}
	if agents := file.get("agents").entries; len(agents) > 0 {
		return &node{kind: stringNode, text: agents[0].key}
	}
	return &node{}
}

func overlaidModels(file, models *node) *node {
	standIn, ok := models.find("default")
	if !ok {
		return models
	}
	for _, model := range file.get("models").entries {
		if _, ok := models.find(model.key); !ok {
			models = models.with(entry{key: model.key, value: standIn.value})
		}
	}
	return models
}

// forgetLines keeps errors from citing the overlay's lines as the file's.
func (n *node) forgetLines() {
	n.line = 0
	for i := range n.entries {
		n.entries[i].line = 0
		n.entries[i].value.forgetLines()
	}
	for _, item := range n.items {
		item.forgetLines()
	}
}

// borrowLines lets errors in a copy cite the lines of its original.
func (n *node) borrowLines(original *node) {
	n.line = original.line
	for i, e := range n.entries {
		if own, ok := original.find(e.key); ok {
			n.entries[i].line = own.line
			e.value.borrowLines(own.value)
		}
	}
	for i, item := range n.items[:min(len(n.items), len(original.items))] {
		item.borrowLines(original.items[i])
	}
}
