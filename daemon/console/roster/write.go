package roster

import (
	"bytes"
	"encoding/csv"
	"strings"
)

// CSV encodes rows for a spreadsheet: with the byte-order mark that Excel needs
// to read UTF-8, and with an apostrophe before any text it would run as a formula.
func CSV(rows [][]string) []byte {
	out := bytes.NewBufferString("\uFEFF")
	w := csv.NewWriter(out)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = defuse(cell)
		}
		_ = w.Write(cells) // a bytes.Buffer cannot fail
	}
	w.Flush()
	return out.Bytes()
}

// defuse also looks after semicolons, where a spreadsheet set to another
// country's separator would begin a new cell.
func defuse(cell string) string {
	parts := strings.Split(OneLine(cell), ";")
	for i, part := range parts {
		if strings.IndexAny(strings.TrimLeft(part, ` "`), "=+-@＝＋－＠") == 0 {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
