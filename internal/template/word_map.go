package template

import "strings"

// parseMapFunction parses the argument of map. The function gives the value of the cell or, if it has none, of the cell
// in lower case. So one template serves maps with and without capitals.
func (p *parser) parseMapFunction() function {
	list := p.parseListName(wordMapKind)
	return function{"map " + list.name, func(dst, src []byte) []byte {
		value := list.words.FindValue(src)
		if value == nil {
			value = list.words.FindValue(appendLower(dst, src)[len(dst):])
		}
		return append(dst, value...)
	}}
}

func (f function) isMap() bool { return strings.HasPrefix(f.canonicalKey, "map ") }
