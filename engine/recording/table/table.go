// Package table reads CSV as people and spreadsheets really save it: with a
// byte-order mark, another separator, a title above the header, empty rows,
// and columns in any order or letter case.
package table

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

const (
	// maxRowBytes bounds the memory that a file without line ends can take.
	maxRowBytes = 1 << 20
	// maxTitleLines is how far down the header may be.
	maxTitleLines = 100
	bufferBytes   = 64 << 10
)

// A Column is one that the caller wants. Names match whatever their letter
// case, spaces and punctuation. The file's other columns are ignored.
type Column struct {
	Name     string
	Aliases  []string
	Optional bool
}

// A Reader gives the rows below a table's header, in the manner of
// bufio.Scanner. Columns are numbered as they were given to NewReader.
type Reader struct {
	csv    *csv.Reader
	source *io.LimitedReader
	header header
	above  int // lines before the first that csv sees
	row    []string
	err    error
}

type header struct {
	separator rune
	names     []string
	position  []int // of each column among names, or -1
	found     int
	missing   []string
	repeated  string
}

// NewReader finds the header: the first line that names every column that is
// not optional.
func NewReader(r io.Reader, columns ...Column) (*Reader, error) {
	source := &io.LimitedReader{R: transform.NewReader(r, utf.BOMOverride(transform.Nop)), N: maxRowBytes}
	text := bufio.NewReaderSize(source, bufferBytes)
	start, err := text.Peek(bufferBytes)
	if err != nil && err != io.EOF {
		return nil, err
	}
	if !bytes.Contains(start, []byte("\n")) {
		// Excel's "CSV (Macintosh)" ends lines with a carriage return alone.
		text = bufio.NewReaderSize(transform.NewReader(text, runes.Map(returnToNewline)), bufferBytes)
	}
	var nearest header
	blank := true
	for line := 1; line <= maxTitleLines; line++ {
		content, err := text.ReadSlice('\n')
		if err != nil && err != io.EOF && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
		content = bytes.TrimRight(content, "\r\n")
		blank = blank && len(bytes.TrimSpace(content)) == 0
		if bytes.HasPrefix(content, []byte("PK\x03\x04")) {
			return nil, errors.New("this is a spreadsheet or a zip archive: save it as CSV")
		}
		if bytes.IndexByte(content, 0) >= 0 {
			return nil, errors.New("this is not UTF-8 text: save it as CSV in UTF-8")
		}
		h := readHeader(string(content), columns)
		if h.found > 0 && len(h.missing) == 0 {
			if h.repeated != "" {
				return nil, fmt.Errorf("line %d: two columns are named %s: remove one", line, h.repeated)
			}
			t := &Reader{csv: csv.NewReader(text), source: source, header: h, above: line}
			t.csv.Comma, t.csv.FieldsPerRecord, t.csv.ReuseRecord = h.separator, -1, true
			return t, nil
		}
		if line == 1 || h.found > nearest.found {
			nearest = h
		}
		if err != nil {
			break
		}
	}
	if blank {
		return nil, errors.New("the file is empty")
	}
	return nil, fmt.Errorf("no header row names the column %s: add one above the first row", strings.Join(nearest.missing, ", "))
}

func returnToNewline(r rune) rune {
	if r == '\r' {
		return '\n'
	}
	return r
}

// readHeader splits a line by the separator that reveals the most columns.
func readHeader(line string, columns []Column) (best header) {
	for i, separator := range ",;\t|" {
		split := csv.NewReader(strings.NewReader(line))
		split.Comma, split.LazyQuotes = separator, true
		names, _ := split.Read() // A line that does not parse has no names.
		h := header{separator: separator, names: names}
		for _, c := range columns {
			at := slices.IndexFunc(names, c.matches)
			h.position = append(h.position, at)
			if at >= 0 {
				h.found++
				if slices.ContainsFunc(names[at+1:], func(name string) bool { return fold(name) == fold(names[at]) }) {
					h.repeated = c.Name
				}
			} else if !c.Optional {
				h.missing = append(h.missing, c.Name)
			}
		}
		if i == 0 || h.found > best.found || h.found == best.found && len(names) > len(best.names) {
			best = h
		}
	}
	// A column's own name wins over an alias that stands before it.
	for i, c := range columns {
		if at := slices.IndexFunc(best.names, func(name string) bool { return fold(name) == fold(c.Name) }); at >= 0 {
			best.position[i] = at
		}
	}
	return best
}

func (c Column) matches(name string) bool {
	name = fold(name)
	return name == fold(c.Name) || slices.ContainsFunc(c.Aliases, func(alias string) bool { return name == fold(alias) })
}

func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// Next moves to the next row, past empty rows and repeats of the header. It
// reports false at the end of the file or at an error, which Err then gives.
func (t *Reader) Next() bool {
	for t.err == nil {
		t.source.N = maxRowBytes
		row, err := t.csv.Read()
		if err != nil || t.source.N == 0 {
			t.err = t.explain(err)
			break
		}
		t.row = row
		if !slices.ContainsFunc(row, filled) || slices.Equal(row, t.header.names) {
			continue
		}
		if n := len(t.header.names); len(row) > n && slices.ContainsFunc(row[n:], filled) {
			t.err = t.Errorf("the row has %d fields and the header has %d: put quotes around a value that contains %q", len(row), n, t.header.separator)
			break
		}
		return true
	}
	return false
}

func filled(field string) bool { return strings.TrimSpace(field) != "" }

func (t *Reader) explain(err error) error {
	if parse, ok := errors.AsType[*csv.ParseError](err); ok {
		return fmt.Errorf("line %d: a quotation mark is stray or never closed", t.above+parse.StartLine)
	}
	if t.source.N == 0 {
		return fmt.Errorf("a row is longer than the limit of %d bytes", maxRowBytes)
	}
	return err
}

// Err gives the error that stopped Next, or nil at the end of the file.
func (t *Reader) Err() error {
	if errors.Is(t.err, io.EOF) {
		return nil
	}
	return t.err
}

// Has reports whether the file has a column.
func (t *Reader) Has(column int) bool { return t.header.position[column] >= 0 }

// Field gives a column of the row without the space around it, or "" where the
// file or the row lacks it.
func (t *Reader) Field(column int) string { return strings.TrimSpace(t.Raw(column)) }

// Raw is Field with the space left on.
func (t *Reader) Raw(column int) string {
	if at := t.header.position[column]; at >= 0 && at < len(t.row) {
		return t.row[at]
	}
	return ""
}

// Separator is the character between the file's fields.
func (t *Reader) Separator() rune { return t.header.separator }

// Line is the line of the file on which the row starts, counting from 1.
func (t *Reader) Line() int {
	line, _ := t.csv.FieldPos(0)
	return t.above + line
}

// Errorf makes an error that names the row's line.
func (t *Reader) Errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %w", t.Line(), fmt.Errorf(format, args...))
}
