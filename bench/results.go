package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A result is one row of the table. Zero means not measured.
type result struct {
	Task, Job, Tool string
	Setting         string      `json:",omitzero"`
	Seconds         float64     `json:",omitzero"`
	Kind            timingKind  `json:",omitzero"`
	Peak            memoryUsage `json:",omitzero"`
	Tokens, Passes  int         `json:",omitzero"`
	PassSeconds     float64     `json:",omitzero"` // near the end of training
	Objective       float64     `json:",omitzero"`
	Accuracy, F1    float64     `json:",omitzero"` // per cent
	ModelBytes      int64       `json:",omitzero"`
	Note            string      `json:",omitzero"`
}

// A timingKind says whether a time is an estimate or a bound. Its value is the prefix printed before the time.
type timingKind string

const (
	estimate   timingKind = "about"
	lowerBound timingKind = "more than"
)

type memoryUsage struct {
	Bytes  int64
	AtMost bool `json:",omitzero"`
}

func newResult(task string, j *job, c configuration) result {
	return result{Task: task, Job: j.name, Tool: c.name, Setting: c.setting}
}

func (r result) formatConfiguration() string { return strings.TrimSpace(r.Tool + " " + r.Setting) }

func (r result) hasSameTaskAndJob(other result) bool {
	return r.Task == other.Task && r.Job == other.Job
}

// results are saved in a directory after each row, so that a benchmark can be interrupted or run in parts.
type results struct {
	dir  string
	rows []result
}

func openResults(dir string) (*results, error) {
	rs := &results{dir: dir}
	saved, err := os.ReadFile(filepath.Join(dir, "results.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return rs, os.MkdirAll(dir, 0o777)
	} else if err != nil {
		return nil, err
	}
	return rs, json.Unmarshal(saved, &rs.rows)
}

// add records a row, replacing any with the same task, job and configuration.
func (rs *results) add(r result) error {
	fmt.Printf("%s, %s, %s: %s\n", r.Task, r.Job, r.formatConfiguration(), strings.TrimSpace(r.formatTime()+"  "+r.Note))
	if i := slices.IndexFunc(rs.rows, func(old result) bool {
		return old.hasSameTaskAndJob(r) && old.formatConfiguration() == r.formatConfiguration()
	}); i >= 0 {
		rs.rows[i] = r
	} else {
		rs.rows = append(rs.rows, r)
	}
	return rs.save()
}

// save writes the rows as JSON and as Markdown tables.
func (rs *results) save() error {
	return errors.Join(
		writeFile(filepath.Join(rs.dir, "results.json"), func(w *bufio.Writer) error {
			encoder := json.NewEncoder(w)
			encoder.SetIndent("", "\t")
			return encoder.Encode(rs.rows)
		}),
		os.WriteFile(filepath.Join(rs.dir, "results.md"), []byte(formatMarkdown(rs.rows)), 0o666),
	)
}

// saveWithChart saves the results and the chart. It runs last, because the chart's fonts raise this process's peak RSS.
func (rs *results) saveWithChart() error {
	return errors.Join(rs.save(), writeFile(filepath.Join(rs.dir, "results.svg"), func(w *bufio.Writer) error { return drawChart(w, rs.rows) }))
}

// groupBy splits rows by a key, in the order of each key's first row.
func groupBy(rows []result, key func(result) string) [][]result {
	var groups [][]result
	for _, r := range rows {
		i := slices.IndexFunc(groups, func(g []result) bool { return key(g[0]) == key(r) })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], r)
	}
	return groups
}

func byTask(r result) string { return r.Task }
func byJob(r result) string  { return r.Job }
