// Package template parses feature templates and expands them over batches of sentences.
//
// A template is a line of literal text and macros, and a feature is the string that it expands to at a token:
//
//	line     = ("U" | "B" | "*") { text | "%%" | macro }
//	macro    = "%x[" cell { "|" function } "]"             the cell's text, passed through the functions
//	         | "%v[" cell [ ".." column ] "]"              the cell's number is the feature's value
//	         | "%X[" cell "]"                              Wapiti's: lower case,
//	         | ("%t[" | "%T[") cell "," string "]"         a test by regular expression,
//	         | ("%m[" | "%M[") cell "," string "]"         and its match
//	cell     = ( [ "@" ] row | row ".." row ) "," column
//	function = name [ [ "@" ] number | string | name of a word list or word map ]
//
// Parsing turns every macro into a row and a view, which is a column seen through some functions.
// A Frame hashes each view of each token once. Since the hash composes, the hash of any feature then takes
// two multiplications a macro, and its string is built only on request. Training, which must be exact, also
// interns the views in a CellTable, and compares features by their tuples of cell ids.
package template
