package main

import (
	"cmp"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"example.com/crfkit/internal/atomicfile"
	"example.com/crfkit/internal/cli"
	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/lexicon"
	"example.com/crfkit/internal/pipeline"
)

// stdioPath is the path that means standard input or output.
const stdioPath = "-"

// An input reads files in sequence, with one open at a time.
type input struct {
	names   []string
	size    int64 // total bytes; a pipe counts as 0
	options corpus.Options
	file    *os.File
	reader  *corpus.Reader
	readers []*corpus.Reader // all so far, if they may have warnings
}

// newInput checks that every file exists, so that a mistyped path fails before any file is tagged.
func newInput(names []string, options corpus.Options) (*input, error) {
	in := &input{names: names, options: options}
	for _, name := range names {
		info, err := os.Stat(name)
		if name == stdioPath {
			info, err = os.Stdin.Stat()
		}
		if err != nil {
			return nil, err
		}
		in.size += info.Size()
	}
	return in, nil
}

func (in *input) next(b *corpus.Batch) error {
	for {
		if in.reader != nil {
			if err := in.reader.Next(b); err != io.EOF {
				return err
			}
			if in.file != os.Stdin {
				in.file.Close()
			}
		}
		if len(in.names) == 0 {
			return io.EOF
		}
		if err := in.openFile(in.names[0]); err != nil {
			return err
		}
		in.names = in.names[1:]
	}
}

func (in *input) openFile(name string) (err error) {
	if name == stdioPath {
		in.file, name = os.Stdin, "stdin"
	} else if in.file, err = os.Open(name); err != nil {
		return err
	}
	in.reader, err = corpus.NewReader(in.file, name, in.options)
	if in.options.Format == corpus.JSONL && in.options.Labelled {
		in.readers = append(in.readers, in.reader)
	}
	return err
}

// newWordListLoader returns nil if path is empty.
func newWordListLoader(path string, encoding corpus.Encoding) pipeline.WordListLoader {
	if path == "" {
		return nil
	}
	return func(byCharacter bool) (*lexicon.List, error) {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return lexicon.Read(file, path, encoding, byCharacter)
	}
}

// checkReport returns an error if the --report path, which may be empty, is unwritable, an input or the -o file.
func checkReport(report, output string, inputs []string) error {
	if report == "" {
		return nil
	}
	if output == "" || output == stdioPath {
		output = os.Stdout.Name()
	}
	if atomicfile.SameFile(report, output) {
		return cli.Usagef("--report %s is also the output file; use two files", report)
	}
	return atomicfile.Check(report, inputs...)
}

// writeOutput calls write with the file at path, which must not be one of inputs. If write fails, its partial output is
// kept only if path did not exist before.
func writeOutput(path string, inputs []string, write func(io.Writer) error) error {
	if path == "" || path == stdioPath {
		if err := atomicfile.CheckStdout(inputs...); err != nil {
			return err
		}
		return write(os.Stdout)
	}
	if err := atomicfile.Check(path, inputs...); err != nil {
		return err
	}
	_, statErr := os.Stat(path)
	file, err := atomicfile.Create(path)
	if err != nil {
		return err
	}
	defer file.Discard()
	discardOnSignal(file)
	out := &trackingWriter{Writer: file}
	err = write(out)
	if err == nil || errors.Is(err, pipeline.ErrSkippedSentences) || statErr != nil && out.hasWritten {
		err = cmp.Or(file.Commit(), err)
	}
	return err
}

// discardOnSignal removes the temporary file and exits on a stop signal.
func discardOnSignal(file *atomicfile.File) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, cli.ListStopSignals()...)
	go func() {
		s := <-signals
		file.Discard()
		os.Exit(128 + int(s.(syscall.Signal)))
	}()
}

type trackingWriter struct {
	io.Writer
	hasWritten bool
}

func (w *trackingWriter) Write(text []byte) (int, error) {
	w.hasWritten = true
	return w.Writer.Write(text)
}
