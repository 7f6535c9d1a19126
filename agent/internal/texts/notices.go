package texts

var notices = map[Name]string{}
