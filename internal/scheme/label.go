package scheme

import "strings"

// A role is the position within a span that a label denotes.
type role uint8

const (
	outside role = iota
	begin
	second // second to fourth are the numbered positions of word schemes such as B B2 B3 M E S
	third
	fourth
	inside
	end
	single
	roleCount
)

var rolesByName = map[string]role{
	"B": begin, "B1": begin, "B2": second, "B3": third,
	"M1": second, "M2": third, "M3": fourth,
	"I": inside, "M": inside, "E": end, "L": end, "S": single, "U": single, "W": single,
}

// canPrecede reports whether the next token may belong to the same span.
func (r role) canPrecede() bool { return begin <= r && r <= inside }

// canContinue reports whether the previous token may belong to the same span.
func (r role) canContinue() bool { return second <= r && r <= end }

// separators are the characters that may stand between a role and a type.
const separators = "-_"

// labelParts are the parts of a label's name: "B", "-" and "PER" for B-PER or PER-B.
type labelParts struct{ roleName, separator, typeName string }

// splitLabel splits name at its first separator, or at its last one for [Suffix].
// A name with no separator is all roleName, and so is one with no type name,
// such as the positional tag "m--------".
func splitLabel(name string, position RolePosition) labelParts {
	if position == Suffix {
		if i := strings.LastIndexAny(name, separators); i >= 0 && isTypeName(name[:i]) {
			return labelParts{name[i+1:], name[i : i+1], name[:i]}
		}
	} else if i := strings.IndexAny(name, separators); i >= 0 && isTypeName(name[i+1:]) {
		return labelParts{name[:i], name[i : i+1], name[i+1:]}
	}
	return labelParts{roleName: name}
}

// isTypeName rejects the empty string and runs of separators, which are the unused
// slots of positional tags. One separator alone is a type: some corpora tag a dash with "-".
func isTypeName(text string) bool { return len(text) == 1 || strings.Trim(text, separators) != "" }

func (p labelParts) role() role { return rolesByName[strings.ToUpper(p.roleName)] }

// appendName is the inverse of splitLabel.
func (p labelParts) appendName(dst []byte, position RolePosition) []byte {
	switch {
	case p.typeName == "":
		return append(dst, p.roleName...)
	case position == Suffix:
		return append(append(append(dst, p.typeName...), p.separator...), p.roleName...)
	}
	return append(append(append(dst, p.roleName...), p.separator...), p.typeName...)
}
