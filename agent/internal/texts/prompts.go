package texts

var prompts = map[Name]string{}
