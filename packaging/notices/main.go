// Command notices prints the licences of the third-party code and data that the given packages link, for the
// system in its environment's GOOS and GOARCH. Run it in the module's root:
//
//	go run ./packaging/notices [-tags TAGS] PACKAGE...
package main

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

var noticeName = regexp.MustCompile(`(?i)^(licen[cs]e|unlicense|copying|notice|patents|ofl)([-_][a-z0-9.]+)?(\.txt|\.md)?$`)

// A supplement is what a module's licence requires beyond the files that noticeName matches.
type supplement struct {
	statement  string
	latin1File string // in ISO 8859-1; the others are UTF-8
}

var supplements = map[string]supplement{
	"github.com/golang/freetype": {
		"Used under the FreeType License. This software is based in part on the work of the FreeType Team.",
		"licenses/ftl.txt",
	},
	"github.com/go-analyze/charts": {statement: "It embeds these fonts, under the SIL Open Font License 1.1:\n" +
		"  Roboto: Copyright 2011 The Roboto Project Authors\n" +
		"  Noto Sans: Copyright 2015 Google Inc.\n" +
		"  Noto Sans Symbols: Copyright 2022 The Noto Project Authors"},
}

// A goPackage has fields of `go list -json`.
type goPackage struct {
	Dir        string
	Root       string // of the Go installation, for a standard package
	Standard   bool
	EmbedFiles []string
	Module     *struct {
		Path, Version, Dir string
		Main               bool
	}
}

// A component is a module, or Go itself.
type component struct {
	title, root string
	directories []string // of the linked packages and their embedded files
}

func main() {
	if err := writeNotices(os.Stdout, os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "notices:", err)
		os.Exit(1)
	}
}

func writeNotices(w io.Writer, listArguments []string) error {
	components, err := listComponents(listArguments)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	text.WriteString("crfkit includes the following third-party software.\n")
	for _, name := range slices.Sorted(maps.Keys(components)) {
		c := components[name]
		fmt.Fprintf(&text, "\n%[1]s\n%s\n%[1]s\n", strings.Repeat("=", 79), c.title)
		if statement := supplements[name].statement; statement != "" {
			fmt.Fprintf(&text, "\n%s\n", statement)
		}
		files, err := c.findNoticeFiles()
		if err != nil {
			return err
		}
		latin1File := supplements[name].latin1File
		if latin1File != "" {
			files = append(files, latin1File)
		}
		for _, file := range files {
			content, err := os.ReadFile(filepath.Join(c.root, file))
			if err == nil && file == latin1File {
				content, err = charmap.ISO8859_1.NewDecoder().Bytes(content)
			}
			if err != nil {
				return err
			}
			fmt.Fprintf(&text, "\n--- %s\n\n%s\n", filepath.ToSlash(file), bytes.TrimRight(content, "\r\n"))
		}
	}
	_, err = w.Write(text.Bytes())
	return err
}

// listComponents returns the components by module path, with "Go" for the runtime and the standard library.
func listComponents(listArguments []string) (map[string]*component, error) {
	command := exec.Command("go", append([]string{"list", "-deps", "-json=Dir,Root,Standard,EmbedFiles,Module"}, listArguments...)...)
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w", err)
	}
	components := map[string]*component{}
	for decoder := jsontext.NewDecoder(bytes.NewReader(output)); ; {
		var p goPackage
		if err := json.UnmarshalDecode(decoder, &p); errors.Is(err, io.EOF) {
			return components, nil
		} else if err != nil {
			return nil, err
		}
		switch {
		case p.Standard: // its vendored modules have the same licence
			components["Go"] = &component{title: "The Go runtime and standard library", root: p.Root}
		case !p.Module.Main:
			c := cmp.Or(components[p.Module.Path], &component{title: p.Module.Path + " " + p.Module.Version, root: p.Module.Dir})
			c.directories = append(c.directories, p.Dir)
			for _, file := range p.EmbedFiles {
				c.directories = append(c.directories, filepath.Dir(filepath.Join(p.Dir, file)))
			}
			components[p.Module.Path] = c
		}
	}
}

// findNoticeFiles returns the notices in c's directories and their parents, relative to its root.
func (c *component) findNoticeFiles() ([]string, error) {
	directories := map[string]bool{".": true}
	for _, directory := range c.directories {
		relative, err := filepath.Rel(c.root, directory)
		if err != nil {
			return nil, err
		}
		for ; relative != "."; relative = filepath.Dir(relative) {
			directories[relative] = true
		}
	}
	var files []string
	for _, directory := range slices.Sorted(maps.Keys(directories)) {
		entries, err := os.ReadDir(filepath.Join(c.root, directory))
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if !entry.IsDir() && noticeName.MatchString(entry.Name()) && filepath.Ext(entry.Name()) != ".go" {
				files = append(files, filepath.Join(directory, entry.Name()))
			}
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s has no licence file in %s", c.title, c.root)
	}
	return files, nil
}
