package template

import (
	"slices"
	"strconv"
)

// A view is a column with a sequence of functions applied. Macros that differ only in their rows share a view.
type view struct {
	canonicalKey string // canonical column and functions, which identify the view
	column       int
	functions    []function

	// If marker is set, it runs on the view with index input. functions then follow the marker, and results holds their
	// precomputed value for each of the marker's results.
	marker        *marker
	input         int
	results       []literal
	marksView     int  // the first view with the same marker and input, whose marks this one shares
	isMarkerInput bool // the view is some marker's input

	// If hasSelector is set, the view is the one with index input, read at the tokens that Set.selectors[selector] selects.
	hasSelector bool
	selector    int
}

// readsColumn reports whether the view is computed from its column, not from another view.
func (v *view) readsColumn() bool { return v.marker == nil && !v.hasSelector }

func (v *view) isIdentity() bool { return len(v.functions) == 0 && v.readsColumn() }

// parsePipeline parses the functions of a macro.
func (p *parser) parsePipeline(v view) view {
	selection := view{column: v.column}
	for isFirst := true; p.set.Dialect == Native && p.consumeToken("|"); isFirst = false {
		name, start := p.scanWord()
		if index, found := p.parseSelector(name, start, v.column); found {
			if !isFirst {
				p.failAt(start, "%s selects the token that the other functions read, so it must be the first function", name)
			}
			selection.hasSelector, selection.selector = true, index
			continue
		}
		switch m := p.parseMarker(name); {
		case m == nil:
			v.functions = append(v.functions, p.parseFunction(name, start))
		case v.marker != nil:
			p.failAt(start, "a macro can have only one of same, in, begins, ends and place")
		default:
			v = view{column: v.column, marker: m, input: p.internView(v)}
			p.set.views[v.input].isMarkerInput = true
		}
	}
	if selection.hasSelector {
		selection.input = p.internView(v)
		return selection
	}
	return v
}

// internView returns the index of v in the set's views, adding it if it is new.
func (p *parser) internView(v view) int {
	v.canonicalKey = strconv.Itoa(v.column)
	if v.marker != nil {
		v.canonicalKey = p.set.views[v.input].canonicalKey + "\x00" + v.marker.canonicalKey
	} else if v.hasSelector {
		v.canonicalKey = p.set.views[v.input].canonicalKey + "\x00" + p.set.selectors[v.selector].formatKey()
	}
	for _, f := range v.functions {
		v.canonicalKey += "\x00" + f.canonicalKey
	}
	if index, known := p.viewIndexes[v.canonicalKey]; known {
		return index
	}
	if len(p.set.views) == maxViews {
		p.failAt(p.position, "more than the limit of %d distinct pairs of a column and its functions", maxViews)
	}
	if v.marker != nil && slices.ContainsFunc(v.functions, function.isMap) {
		p.failAt(p.position, "map cannot follow same, in, begins, ends or place")
	}
	if v.marker != nil && p.err == nil {
		for _, result := range v.marker.results {
			v.results = append(v.results, newLiteral(string(appendTransformed(nil, []byte(result), v.functions...))))
		}
	}
	p.viewIndexes[v.canonicalKey] = len(p.set.views)
	p.set.views = append(p.set.views, &v)
	if v.marker != nil {
		v.marksView = slices.IndexFunc(p.set.views, func(other *view) bool {
			return other.marker != nil && other.input == v.input && other.marker.canonicalKey == v.marker.canonicalKey
		})
	}
	return len(p.set.views) - 1
}
